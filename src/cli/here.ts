import { openProject, type Project, type Run } from "../engine/index";

export function projectHere(): Promise<Project> {
  return openProject({ folder: process.cwd() });
}

export async function runHere(id: string | undefined): Promise<Run> {
  return (await projectHere()).open(id);
}

export const RUN_ARGUMENT = ["[run]", "a run's id (default: the latest)"] as const;
export const RUN_OPTION = ["--run <run>", "a run's id (default: the latest)"] as const;
