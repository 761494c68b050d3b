import type { StoredFile, Version } from "../run/schema/revision";
import type { Mirror } from "./copies/mirror";
import type { Packs } from "./git/packs";
import type { Masker } from "./secrets/masker";

// Paths are relative to the project folder and use `/`. In a monorepo's package, those in the rest of the repository
// start with `../`. A method that takes a path from a model confines it by real path, and throws a `Refusal` that
// says what to do instead.

export interface Change {
  path: string;
  before: StoredFile | null;
  after: StoredFile | null;
}

/** A change in a copy that no capture holds. */
export interface DroppedFile {
  path: string;
  /** A few words for people, such as "ignored by git". */
  reason: string;
}

export interface Snapshot {
  version: Version;
  /** Secret files that were left out. */
  withheld: string[];
  /** Files past the size limit, which were left out too. */
  oversized: string[];
}

/** The editor's unsaved text, as the bytes that saving it would write. */
export interface Buffers {
  /** By path from the opened folder. One that leads out of the repository is passed over. */
  unsaved(): Promise<Map<string, Uint8Array>>;
  /** Changes an unsaved buffer and leaves it unsaved. False if it no longer holds `expected`. */
  replace(path: string, expected: Uint8Array, next: Uint8Array): Promise<boolean>;
}

/** The private git store. Whatever it gives out stays until it is pruned. */
export interface Objects {
  readBlobs(blobs: readonly string[]): Promise<Uint8Array[]>;
  writeBlobs(contents: readonly Uint8Array[]): Promise<string[]>;
  /** Makes these blobs survive a power cut. */
  flush(blobs: readonly string[]): Promise<void>;
  find(commit: string, paths: readonly string[]): Promise<Map<string, StoredFile>>;
  /** A move is a removal and an addition. */
  changes(from: string, to: string): Promise<Change[]>;
  /** The tree of `from` with these files replaced, or removed for null. The parents are `[from]` unless given. */
  commit(from: string, files: ReadonlyMap<string, StoredFile | null>, parents?: readonly string[]): Promise<Version>;
  /** Files in conflict hold markers. Where one side contains the other, it gives that side. */
  merge(ours: string, theirs: string): Promise<{ version: Version; conflicts: string[] }>;
  /**
   * `exact` is byte for byte, with binary files and paths from the top of the repository, for `git apply`. Without it,
   * the patch is for a model, and is masked.
   */
  patch(from: string, to: string, options: { exact: boolean }): Promise<Uint8Array>;
}

export interface SearchQuery {
  pattern: string;
  path?: string;
  glob?: string;
  /** It stops after this many lines. */
  limit: number;
  firstInEachFile?: boolean;
  signal?: AbortSignal;
}

export interface Match {
  path: string;
  line: number;
  text: string;
}

/** Variables to set, folders to put first on PATH, and folders of the store that must be readable. */
export interface CommandNeeds {
  env: Record<string, string>;
  path: string[];
  readable: string[];
  /** The `.env` files that were made from examples. */
  envFiles: string[];
  /** Where in the copy commands start, if not at its root. */
  subfolder?: string;
}

/** A project's files as an agent may see them: no secrets, no `.git`, nothing outside. */
export interface Files {
  read(path: string): Promise<Uint8Array>;
  /** Sorted, without what the ignore rules match, unless `path` itself is ignored. */
  list(query: { path?: string; glob?: string }): Promise<string[]>;
  /** Long lines are shortened around their match. */
  search(query: SearchQuery): Promise<Match[]>;
}

/** One agent's private checkout. */
export interface Copy extends Files {
  readonly root: string;
  /** The opened folder in it. Below the root, a command can put a link in its place, so nothing may trust it. */
  readonly folder: string;
  readonly temp: string;
  /** The commit that its changes are measured against. */
  readonly base: string;
  /** For commands that run on another machine. */
  readonly mirror: Mirror;
  /** Where a write to `path` would land once links are followed, and whether a file is there. */
  resolve(path: string, options?: { followLastLink: boolean }): Promise<{ path: string; exists: boolean }>;
  /** Whole or not at all. Keeps the mode, and makes folders. Takes a path from `resolve`, as do the next two. */
  write(path: string, content: Uint8Array): Promise<void>;
  remove(path: string): Promise<void>;
  move(from: string, to: string): Promise<void>;
  /** What differs from `base`, without installed dependencies, secrets, or new files that are ignored. */
  capture(): Promise<Change[]>;
  /**
   * The changes that `captured` lacks: among the files that were `written` with a tool, and from commands. What a
   * command makes and git ignores, such as build output, is not among them.
   */
  listDropped(captured: readonly Change[], written: readonly string[]): Promise<DroppedFile[]>;
  /** Whether a command has left work in the stash of the copy's own git, where no capture sees it. */
  hasStash(): boolean;
  /** Puts the kept build caches in place of those that earlier owners left, in which a result could be planted. */
  resetCaches(): Promise<void>;
  /** Keeps its build caches for later copies. Only for a copy in which nothing of an agent's has run since the reset. */
  keepCaches(): Promise<void>;
  /** Makes the files those of `commit`, keeping what is ignored, and sets the base. Survives a crash. */
  moveTo(commit: string, base: string): Promise<void>;
  /**
   * Brings in installed dependencies and a git of its own, the first time. Gives what a command there needs.
   * If it is stopped, the next call goes on from there. `envFiles` are committed ones that the user has allowed.
   */
  prepareForCommands(signal?: AbortSignal, envFiles?: readonly string[]): Promise<CommandNeeds>;
  /** Where commands run on another machine, gives up its place there. The files here stay. */
  leaveWorker?(): Promise<void>;
  /** Returns it to the pool. */
  release(): Promise<void>;
}

export interface WorkingDiff {
  /** For reading, not for `git apply`. Empty if nothing changed. */
  patch: string;
  /** Added, changed and deleted, sorted. */
  files: string[];
}

/** The user's own repository, which is only read. `log`, `blame` and `diff` are refused where there is none. */
export interface History {
  log(query: { path?: string; limit: number }): Promise<string>;
  /** Of the file as it was last committed. Lines count from 1. */
  blame(query: { path: string; from?: number; to?: number }): Promise<string>;
  /**
   * The user's uncommitted changes: staged, unstaged, untracked and unsaved, without secret or ignored files.
   * With `ref`, also the commits since HEAD's history left it.
   */
  diff(query: { ref?: string; path?: string }): Promise<WorkingDiff>;
  /** The files with uncommitted changes, sorted. Empty outside a repository. */
  dirtyFiles(): Promise<string[]>;
  /** None outside a repository, or with a detached HEAD. */
  branch(): Promise<string | undefined>;
}

export interface Workspace {
  readonly folder: string;
  /** The way to the folder from the top of its monorepo, or empty if it stands alone. */
  readonly prefix: string;
  readonly objects: Objects;
  readonly packs: Packs;
  /** The user's folder as it is now, unsaved text included, under the same rules as a snapshot. */
  readonly live: Files;
  readonly history: History;
  /** A file of the user's that git ignores, such as a log. Nothing for any other path. A secret one is refused. */
  readIgnored(path: string): Promise<Uint8Array | undefined>;
  /** The `.env` files for development that git tracks. They are secret files like any other. */
  listCommittedEnvFiles(): Promise<string[]>;
  /** One that is stopped leaves nothing half done. */
  snapshot(signal?: AbortSignal): Promise<Snapshot>;
  /** The one masker of this workspace, without the wait for `scanSecrets`. */
  loadMasker(): Promise<Masker>;
  /** The same masker, once it knows the secrets of the whole project. The first call starts the search. */
  scanSecrets(): Promise<Masker>;
  /** A clean copy of `commit`, kept for `owner` across crashes until it is released. */
  claimCopy(owner: string, commit: string): Promise<Copy>;
  /** The copy that `owner` had, as it was left, unless it is gone or damaged. */
  reclaimCopy(owner: string): Promise<Copy | undefined>;
  /** Whether any copy has kept its build caches for later ones. */
  hasKeptCaches(): boolean;
  /** Releases every copy whose owner is picked. */
  releaseCopies(pick: (owner: string) => boolean): Promise<void>;
  /**
   * Drops surplus free copies, and objects over a day old that neither a copy nor the commits and blobs in `keep`
   * need. Other runs may go on meanwhile. It repacks the store, so it is for once a day and not for every run.
   */
  prune(options: { keep: readonly string[] }): Promise<void>;
}
