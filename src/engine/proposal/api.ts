import type { Applied, Proposal } from "../../proposal/proposal";
import type { Choice } from "../../run/schema/revision";
import type { SettingsInput } from "../../run/schema/settings";
import type { CheckResult, Comment } from "../../run/schema/verdicts";

/** What a host can do with a run's proposal. */
export interface ProposalActions {
  proposal(): Promise<Proposal | undefined>;
  /** The proposal against the snapshot, as `git apply` takes it. */
  patch(): Promise<Uint8Array>;
  /** Every path that the proposal adds, changes or removes. */
  files(): Promise<string[]>;
  /** A file's bytes in the current revision, if it is there. */
  read(side: "base" | "head", path: string): Promise<Uint8Array | undefined>;
  /** The ids of the undecided hunks whose lines the user has changed since. */
  conflicts(): Promise<string[]>;
  /** All or nothing. What is decided already is passed over. Refused while the run is driven. */
  decide(choice: Partial<Choice>): Promise<Applied>;
  /** Takes back the last decision, or all of them. */
  undo(which: "last" | "all"): Promise<Applied>;
  /** Records the comments. The next `drive` revises the proposal. */
  requestChanges(comments: Comment[]): Promise<void>;
  /** The checks' results for the chosen state: the proposal with its taken fixes, less what was rejected. */
  chosenChecks(): Promise<CheckResult[] | undefined>;
  /** Runs the checks on the chosen state. `settings` are as for `drive`. */
  checkChosen(signal: AbortSignal, settings?: SettingsInput): Promise<CheckResult[]>;
  /** A copy that holds the chosen state, for the user to work in until they release it. */
  checkOutChosen(): Promise<{ folder: string; release(): Promise<void> }>;
  /** Commits the chosen state to a new branch of the user's repository, one commit for each task. */
  commitToBranch(name: string): Promise<{ commits: number }>;
}
