import type { CheckResult, Flag } from "../schema/verdicts";
import { counted } from "./wording";

// How each host tells where the user's decisions stand.

/** What the user would have after accepting all that they have not rejected, in their folder or on a branch. */
export interface ChoiceStatus {
  /** Undefined if the checks have not run on exactly those files. */
  checks?: CheckResult[];
  /** The files that the setup or the checks changed there, so that they did not see exactly the choice. */
  rewritten: string[];
  /** It differs from the proposal by a rejected hunk, a taken fix or an edit to an accepted hunk. */
  altered: boolean;
  /** The paths that differ there from what the proposal was built on. */
  differences: string[];
  /** What the taken fixes add to the proposal's flags. */
  flags: Flag[];
}

/** An apply or an undo that a crash cut off. */
export interface InterruptedWrite {
  run: string;
  action: "apply" | "undo";
  written: string[];
  remaining: string[];
}

const SHOWN_PATHS = 5;

export function listSome(paths: readonly string[]): string {
  const more = paths.length - SHOWN_PATHS;
  return paths.slice(0, SHOWN_PATHS).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function describeProgress({ action, written, remaining }: InterruptedWrite): string {
  const total = counted(written.length + remaining.length, "file");
  return `An ${action} was cut off after ${written.length} of ${total} (${listSome(written)}).`;
}

export function describeInterrupted(interrupted: InterruptedWrite): string {
  const { action, run } = interrupted;
  const opposite = action === "apply" ? "undo" : "apply";
  const ways = `Finish it with \`crewboard ${action} ${run}\`, or take it back with \`crewboard ${opposite} ${run}\`.`;
  return `${describeProgress(interrupted)} ${ways}`;
}

/** Names what differs from the files that the proposal was built on, if anything does. */
export function describeDifferences({ differences }: ChoiceStatus, branch?: string): string | undefined {
  if (differences.length === 0) return undefined;
  const paths = listSome(differences);
  return branch === undefined
    ? `Your folder differs from what the proposal was built on, in ${paths}.`
    : `The branch ${branch} starts from your last commit, which differs from what the proposal was built on, in ${paths}.`;
}

export function describeRewritten({ rewritten }: ChoiceStatus): string | undefined {
  if (rewritten.length === 0) return undefined;
  return `Not verified: the setup or a check changed ${listSome(rewritten)}, so it did not run on exactly your files.`;
}

/** Why no check vouches for the choice. Undefined if the checks have run on it, or if there are none. */
export function describeStale(choice: ChoiceStatus, branch?: string): string | undefined {
  if (choice.checks) return undefined;
  const differences = describeDifferences(choice, branch);
  if (differences) return `${differences} The checks are stale.`;
  return choice.altered
    ? "The checks are stale: they have not run on your choice."
    : "The checks have not run on this result.";
}
