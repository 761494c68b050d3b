import { openProject, type Project, type Run } from "../engine/index";
import { describeInterrupted } from "../run/views/choice-text";
import { err, oneLine } from "./output";

const SEARCHED_RUNS = 20;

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

/** The run whose proposal a command means. A question leaves the proposal of the turn before it open. */
export async function openProposingRun(project: Project, id: string | undefined): Promise<Run> {
  const run = await project.open(id);
  const proposing = await project.findProposingTurn(run.id);
  return proposing === run.id ? run : project.open(proposing);
}

export async function openCurrentProposal(id: string | undefined): Promise<Run> {
  return openProposingRun(await openCurrentProject(), id);
}

/** For a run that proposes nothing: names the latest one whose proposal is still open. */
export async function nameOpenProposal(empty: Run, command: string): Promise<void> {
  const project = await openWithoutWarning();
  const runs = (await project.list()).slice(0, SEARCHED_RUNS);
  const carriedOver = new Set<string>();
  for (const { id, conversation, request, status } of runs) {
    if (carriedOver.has(conversation) || status === "failed") continue;
    const run = id === empty.id ? empty : await project.open(id);
    if (run.state.planStage === "approved") carriedOver.add(conversation);
    const hunks = (await run.proposal())?.files.flatMap((file) => file.hunks) ?? [];
    if (!hunks.some(({ state }) => state === "undecided")) continue;
    err.say(`The proposal for "${oneLine(request, 60)}" is still open: \`crewboard ${command} ${id}\`.`);
    return;
  }
}

export const RUN_ARGUMENT = ["[run]", "a run's id (default: the latest)"] as const;
export const RUN_OPTION = ["--run <run>", "a run's id (default: the latest)"] as const;
