import { resolve } from "node:path";
import type { Host, Project } from "./api";
import { openRun } from "./run";
import { recoverWrites } from "./runs/apply-lock";
import { createRun } from "./runs/create";
import { findRun, listRuns } from "./runs/list";
import { doctor } from "./setup/doctor";
import { createProjectContext, memoryFile } from "./setup/project-context";

export async function openProject(host: Host): Promise<Project> {
  const project = await createProjectContext(host);
  await recoverWrites(project);
  return {
    folder: resolve(host.folder),
    memoryFile: memoryFile(project),
    async create(request, settings) {
      await recoverWrites(project);
      const { record, inputs } = await createRun(project, request, settings);
      return openRun(project, record, inputs);
    },
    open: async (id) => openRun(project, findRun(project, id)),
    list: () => listRuns(project),
    doctor: (settings) => doctor(project, settings),
  };
}
