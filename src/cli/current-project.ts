import { openProject, type Project, type Run } from "../engine/index";
import { describeInterrupted } from "../run/views/choice-text";
import { err } from "./output";

/** For a command that deals with a half-done apply or undo itself. */
export function openWithoutWarning(): Promise<Project> {
  return openProject({ folder: process.cwd() });
}

export async function openCurrentProject(): Promise<Project> {
  const project = await openWithoutWarning();
  const interrupted = await project.interruptedWrite();
  if (interrupted) err.say(err.paint("yellow", describeInterrupted(interrupted)));
  return project;
}

export async function openCurrentRun(id: string | undefined): Promise<Run> {
  return (await openCurrentProject()).open(id);
}

export const RUN_ARGUMENT = ["[run]", "a run's id (default: the latest)"] as const;
export const RUN_OPTION = ["--run <run>", "a run's id (default: the latest)"] as const;
