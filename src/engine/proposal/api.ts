import type { Applied, NextStep, Proposal, Undone } from "../../proposal/proposal";
import type { Choice } from "../../run/schema/revision";
import type { SettingsInput } from "../../run/schema/settings";
import type { CheckResult, Comment } from "../../run/schema/verdicts";
import type { ChoiceStatus } from "../../run/views/choice-text";

/** What a host can do with a run's proposal. */
export interface ProposalActions {
  /** The current revision. A hunk is `accepted` as long as the user's files hold it. */
  proposal(): Promise<Proposal | undefined>;
  /** The proposal against the snapshot, as `git apply` takes it. */
  patch(): Promise<Uint8Array>;
  /** Every path that the proposal adds, changes or removes, with those of the fixes that were taken. */
  files(): Promise<string[]>;
  /** A file's bytes in the current revision, if it is there. */
  read(side: "base" | "head", path: string): Promise<Uint8Array | undefined>;
  /** The ids of the undecided hunks whose lines the user has changed since. */
  conflicts(): Promise<string[]>;
  /** The user's file with each conflict between markers, to merge by hand. Undefined if it has none to mark. */
  markConflicts(path: string): Promise<Uint8Array | undefined>;
  /**
   * All or nothing. What is decided already is passed over, unless it is reopened. While the run is driven, only the
   * process that drives it can decide, and only in files that no open task owns.
   */
  decide(choice: Partial<Choice>): Promise<Applied>;
  /** Takes back the last decision that the files still show, or all of them. */
  undo(which: "last" | "all"): Promise<Undone>;
  /** Finishes or takes back an apply or an undo that a crash cut off, if there is one. */
  recover(how: "finish" | "roll_back"): Promise<void>;
  /** Writes the probes' screenshots into the run's folder, with a page that shows them. Gives where, if there are any. */
  saveScreenshots(): Promise<string | undefined>;
  /** What the accepted hunks leave for the user to do. */
  nextSteps(): Promise<NextStep[]>;
  /** Records the comments. The next `drive` revises the proposal. */
  requestChanges(comments: Comment[]): Promise<void>;
  /**
   * How the chosen state stands: the user's folder as it is now, with the hunks that they have not rejected.
   * With a branch's name, how that branch stands.
   */
  choice(branch?: string): Promise<ChoiceStatus | undefined>;
  /** The checks' results for the chosen state, if they have run on it. */
  chosenChecks(): Promise<CheckResult[] | undefined>;
  /** Runs the checks on the chosen state, or on a branch. `settings` are as for `drive`. */
  checkChosen(signal: AbortSignal, settings?: SettingsInput, branch?: string): Promise<CheckResult[]>;
  /** A copy that holds the chosen state, for the user to work in until they release it. */
  checkOutChosen(): Promise<{ folder: string; release(): Promise<void> }>;
  /** Commits the chosen state to a new branch of the user's repository, one commit for each task. */
  commitToBranch(name: string): Promise<{ commits: number }>;
}
