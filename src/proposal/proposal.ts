import type { Revision } from "../run/schema/revision";
import type { Flag } from "../run/schema/verdicts";

export interface Hunk {
  /** The same in every revision that makes the same change to the same text. */
  id: string;
  /** Where its lines start in the base's file and in the head's, from 0. */
  baseLine: number;
  headLine: number;
  /** For display: decoded, and without line endings. */
  removed: string[];
  added: string[];
  /** `accepted` as long as the user's file holds it. */
  state: "undecided" | "accepted" | "rejected";
  /** What the user's file has in its place, if that was changed after it was accepted. */
  edited?: { lines: string[]; by: "user" | "fix" };
  /** Hunks with the same group are offered as one decision. A group can span files. */
  group: string;
  /** The revision before this one did not have it. False throughout a first revision. */
  fresh: boolean;
}

export interface ProposedFile {
  path: string;
  kind: "added" | "changed" | "removed" | "renamed";
  /** A renamed file's old path. */
  from?: string;
  /** Says why the file has no lines to show: "binary", "a link", "made executable". It then has one hunk. */
  opaque?: string;
  /** What else changes with the first hunk that is accepted, and shows in no line: "made executable". */
  note?: string;
  /** A lockfile or a generated file, which is not worth reading line by line. */
  generated?: boolean;
  /** For display: the lines of the base's file. */
  readonly baseLines: string[];
  hunks: Hunk[];
  /** For display: what taken fixes changed outside the hunks. There is nothing to decide about these. */
  fixedLines: Hunk[];
}

export interface ProposedFix {
  /** The index of its finding in the revision's review. */
  finding: number;
  path: string;
  taken: boolean;
  /** Taking it would accept a hunk that the user has rejected. */
  onRejected?: true;
  /** It changes a file that the proposal leaves alone. */
  outside?: true;
  /** What it adds that deserves a second look. */
  flags?: Flag[];
}

/** A part of the proposal, such as its schema or its tests. */
export interface TourStep {
  title: string;
  why: string;
  paths: string[];
}

/** A hunk that the revision before this one offered, and this one does not. */
export interface WithdrawnHunk {
  path: string;
  patch: string;
  /** `conflict`: it no longer fitted the user's file. `revised`: the team took it out. */
  why: "conflict" | "revised";
}

export interface AnsweredComment {
  path?: string;
  /** In the file as it is proposed now. */
  line?: number;
  text: string;
  /** What the task that acted on it said, once it has finished. */
  answer?: { task: string; text: string };
}

export interface Proposal {
  revision: Revision;
  files: ProposedFile[];
  /** Those of the reviewer's fixes that fit the head, and change no protected file. */
  fixes: ProposedFix[];
  /** The fixes that are not offered. `protection` says why, as words that follow the path. */
  protectedFixes: { finding: number; path: string; protection: string }[];
  /** In reading order. Every file is in one step. */
  tour: TourStep[];
  withdrawn: WithdrawnHunk[];
  comments: AnsweredComment[];
}

/** With conflicts, nothing was written or recorded. */
export interface Applied {
  written: string[];
  conflicts: { path: string; reason: string }[];
}

export interface Undone extends Applied {
  /** Paths that no longer held what was applied, as after `git stash`. Their decisions can still be undone later. */
  absent: string[];
  /** Paths whose rejected hunks could not be offered again, because a revision has changed the same lines. */
  lost: string[];
}

/** Something that the accepted changes need before they work. */
export interface NextStep {
  kind: "install" | "migrate" | "set_variable";
  text: string;
  /** The file that calls for it. */
  path: string;
  /** A command that does it, and the folder in the project to run it in. */
  run?: { command: string; folder: string };
}
