import { openProject, type Project, type Run } from "../engine/index";

export function openCurrentProject(): Promise<Project> {
  return openProject({ folder: process.cwd() });
}

export async function openCurrentRun(id: string | undefined): Promise<Run> {
  return (await openCurrentProject()).open(id);
}

export const RUN_ARGUMENT = ["[run]", "a run's id (default: the latest)"] as const;
export const RUN_OPTION = ["--run <run>", "a run's id (default: the latest)"] as const;
