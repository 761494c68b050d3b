import type { Revision } from "../run/schema/revision";

export interface Hunk {
  /** The same in every revision that makes the same change to the same text. */
  id: string;
  /** Where its lines start in the base's file and in the head's, from 0. */
  baseLine: number;
  headLine: number;
  /** For display: decoded, and without line endings. */
  removed: string[];
  added: string[];
  state: "undecided" | "accepted" | "rejected";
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
  /** For display: the lines of the base's file. */
  baseLines: string[];
  hunks: Hunk[];
}

interface ProposedFix {
  /** The index of its finding in the revision's review. */
  finding: number;
  path: string;
  taken: boolean;
  /** Taking it would accept a hunk that the user has rejected. */
  onRejected?: true;
}

export interface Proposal {
  revision: Revision;
  files: ProposedFile[];
  /** Those of the reviewer's fixes that fit the head. */
  fixes: ProposedFix[];
}

/** With conflicts, nothing was written or recorded. */
export interface Applied {
  written: string[];
  conflicts: { path: string; reason: string }[];
}
