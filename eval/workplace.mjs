import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { root } from "../scripts/programs.mjs";
import { CACHE } from "./large-project.mjs";
import { git } from "./projects.mjs";

/** The hidden tests and the solutions are in eval/, in git's history and in the clones. Earlier results quote them. */
function listAnswers(project, { out, cases, clones }) {
  const history = existsSync(join(root, ".git"))
    ? resolve(root, git(root, "rev-parse", "--git-common-dir").trim())
    : "";
  const large = [cases, clones, CACHE, ...(project.answers ?? [])];
  return [join(root, "eval"), history, out, ...large, process.env.CREWBOARD_HIDE].filter(Boolean);
}

function toWorkplace(work, project, options) {
  const hidden = listAnswers(project, options).join(delimiter);
  return {
    work,
    folder: join(work, "project"),
    env: { ...process.env, CREWBOARD_HOME: join(work, "runs"), CREWBOARD_HIDE: hidden },
    remove: () => rmSync(work, { recursive: true, force: true }),
  };
}

/** A temporary folder with the project in it, and the environment for Crewboard there. */
export function createWorkplace(project, options) {
  const workplace = toWorkplace(realpathSync(mkdtempSync(join(tmpdir(), "crewboard-work-"))), project, options);
  project.create(workplace.folder);
  return workplace;
}

/** Where an attempt's run takes place. It outlives an interruption, so that the run can go on. */
export function openWorkplace(attempt, project, options) {
  const work = attempt.read("workplace");
  const resumed = work !== undefined && existsSync(work) && attempt.events().length > 0;
  if (resumed) return { ...toWorkplace(work, project, options), resumed };
  attempt.forget();
  const workplace = createWorkplace(project, options);
  attempt.write("workplace", workplace.work);
  return { ...workplace, resumed };
}
