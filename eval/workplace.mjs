import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { root } from "../scripts/programs.mjs";
import { createProject, git } from "./projects.mjs";

/** The hidden tests and the solutions are in eval/ and in git's history, and earlier results quote them. */
function answers(out) {
  const history = existsSync(join(root, ".git"))
    ? resolve(root, git(root, "rev-parse", "--git-common-dir").trim())
    : "";
  return [join(root, "eval"), history, out, process.env.CREWBOARD_HIDE].filter(Boolean).join(delimiter);
}

/** Where an attempt's run takes place. It outlives an interruption, so that the run can go on. */
export function openWorkplace(attempt, project, out) {
  let work = attempt.read("workplace");
  const resumed = work !== undefined && existsSync(work) && attempt.events().length > 0;
  if (!resumed) {
    attempt.forget();
    work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-work-")));
    createProject(project, join(work, "project"));
    attempt.write("workplace", work);
  }
  return {
    work,
    resumed,
    folder: join(work, "project"),
    env: { ...process.env, CREWBOARD_HOME: join(work, "runs"), CREWBOARD_HIDE: answers(out) },
    remove: () => rmSync(work, { recursive: true, force: true }),
  };
}
