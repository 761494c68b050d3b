import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { ROLE_TEMPLATE } from "../roles/template";
import { addNotes, readNotes, removeNotes } from "../store/memory";
import { findPackagePrefix } from "../workspace/monorepo/find-package";
import type { Host, Project } from "./api";
import { findInterruptedWrite } from "./proposal/apply-lock";
import { openRun } from "./run";
import { createAttempts, createRun } from "./runs/create";
import { findRun, listEarlierTurns, listRuns } from "./runs/list";
import { findProposingTurn } from "./runs/turns";
import { readConfig } from "./setup/config";
import { doctor } from "./setup/doctor";
import { createProjectContext, memoryFile, openProjectWorkspace } from "./setup/project-context";
import { loadRecipe, writeRecipeToConfig } from "./setup/recipe";
import { listGrantedServers, signIn } from "./setup/sign-in";

async function createRoleFile(folder: string, name: string): Promise<string> {
  const file = join(folder, ".crewboard", "roles", `${basename(name)}.md`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, ROLE_TEMPLATE, { flag: "wx" });
  return file;
}

export async function openProject(host: Host): Promise<Project> {
  const project = await createProjectContext(host);
  return {
    folder: resolve(host.folder),
    memoryFile: memoryFile(project),
    readNotes: () => readNotes(memoryFile(project)),
    addNotes: (notes) => addNotes(memoryFile(project), notes),
    removeNotes: (notes) => removeNotes(memoryFile(project), notes),
    createRole: (name) => createRoleFile(resolve(host.folder), name),
    async create(request, settings) {
      const { record, inputs } = await createRun(project, request, settings);
      return openRun(project, record, inputs);
    },
    async createAttempts(request, settings) {
      const created = await createAttempts(project, request, settings);
      return Promise.all(created.map(({ record, inputs }) => openRun(project, record, inputs)));
    },
    open: async (id) => openRun(project, findRun(project, id)),
    list: () => listRuns(project),
    turns: (id) => listEarlierTurns(project, id),
    findProposingTurn: async (id) => findProposingTurn(project, findRun(project, id).state).id,
    listFiles: async () => (await openProjectWorkspace(project)).live.list({}),
    interruptedWrite: () => findInterruptedWrite(project),
    async init() {
      // A faulty config is named, and not added to.
      readConfig(project);
      const workspace = await openProjectWorkspace(project, await findPackagePrefix(project.folder, project.env));
      return writeRecipeToConfig(project, await loadRecipe(project, workspace));
    },
    listServers: async () => (await listGrantedServers(project)).map(({ name }) => name),
    signIn: (server, signInHost) => signIn(project, server, signInHost),
    doctor: (settings) => doctor(project, settings),
  };
}
