import * as z from "zod";
import type { Comment } from "./verdicts";

/** A state of the project in the private git store. Equal trees mean equal files. */
export const Version = z.object({ commit: z.string(), tree: z.string() });
export type Version = z.infer<typeof Version>;

/** A file in the private git store: a blob id and a git mode such as `100644`. */
export const StoredFile = z.object({ blob: z.string(), mode: z.string() });
export type StoredFile = z.infer<typeof StoredFile>;

/** `permissions` and `group` are what a git mode cannot hold. Without them, a file gets the system's default. */
const UserFile = StoredFile.extend({ permissions: z.number().optional(), group: z.number().optional() });

/** A change to one of the user's files. Null stands for no file. */
export const FileWrite = z.object({
  path: z.string(),
  before: UserFile.nullable(),
  after: UserFile.nullable(),
  /** The path that the file moves here from, which another write removes. */
  from: z.string().optional(),
  /** Folders that go when the file does, if they are empty then. */
  folders: z.array(z.string()).optional(),
});
export type FileWrite = z.infer<typeof FileWrite>;

/** Hunks by id, and the reviewer's fixes by their finding's index. */
export const Choice = z.object({
  accept: z.array(z.string()).default([]),
  reject: z.array(z.string()).default([]),
  fixes: z.array(z.number()).default([]),
  /** Hunks whose decision is taken back first. An accepted one is taken out of the user's file. */
  reopen: z.array(z.string()).optional(),
  /** Hunks that the user has merged by hand. They count as accepted, and nothing is written for them. */
  resolve: z.array(z.string()).optional(),
});
export type Choice = z.infer<typeof Choice>;

/** One click or one command, which one Undo takes back. Its id is the `seq` of its event. */
export interface Decision extends Choice {
  id: number;
  /** 0 for a decision that was made while the team worked. */
  revision: number;
  /** The proposal that it was made on. */
  base: Version;
  head: Version;
  writes: FileWrite[];
}

/** A decision or an undo that is recorded, with what holds once its files are written. */
export interface PendingWrites {
  writes: FileWrite[];
  decisions: Decision[];
  base?: Version;
  restored?: Restored;
}

export interface Revision {
  number: number;
  base: Version;
  head: Version;
  /** The user has decided on it or asked for changes. Until then, further work replaces it under the same number. */
  answered?: boolean;
}

/** A hunk that the user rejected or that no longer fits, as agents are told of it. */
export const DroppedHunk = z.object({
  path: z.string(),
  patch: z.string(),
  why: z.enum(["rejected", "conflict"]),
  /** Identifies the hunk where its patch is masked. */
  digest: z.string().optional(),
});
export type DroppedHunk = z.infer<typeof DroppedHunk>;

/** Rejected hunks that an undo offers again, and the head that holds them. */
export const Restored = z.object({ head: Version, hunks: z.array(DroppedHunk) });
export type Restored = z.infer<typeof Restored>;

/** A request for changes, as it was sent. Its `line` counts in `head`. */
export interface SentComment extends Comment {
  at: number;
  head?: Version;
  /** The task that had written its file last. */
  task?: string;
}
