import type { Duplex } from "node:stream";

/** A program that a command needs beside it, such as a throwaway database. It lives as long as the command, or its session. */
export interface Service {
  name: string;
  /**
   * A shell command that returns once the service is ready, leaving it in the background. It is given an empty
   * `$SERVICE_DIR`, a free `$SERVICE_PORT` and a random `$SERVICE_PASSWORD`. If it fails, the command exits with 127.
   */
  start: string;
  /** It needs no right to write in the copy. A session then gives it none, so it can go on while the copy changes. */
  readsOnly?: boolean;
  /** Its port where the sandbox has a loopback of its own. There, `$SERVICE_IS_PRIVATE` is set too. */
  usualPort?: number;
  /** Variables that tell the command where it is. The three names above are filled in. */
  env: Record<string, string>;
  /** Expressions for `sed -E` that put its address in a `.env`. The same names are filled in. */
  envFileEdits?: string[];
}

/** The exit code of a command whose services did not start. */
export const COULD_NOT_START = 127;

/** For a command and all that it starts. Those that are left out follow from the machine's size. */
export interface ResourceLimits {
  memoryMb?: number;
  processes?: number;
  /** What it keeps in the sandbox's `/tmp` and `/dev/shm`, which are in memory. */
  tmpMb?: number;
}

/** A hidden path that a command failed on. */
export interface BlockedPath {
  path: string;
  /** Its folder, unless that is too much to offer, as the home folder is. */
  folder?: string;
}

/** Files besides the copy's own that must travel with a command, if it runs on another machine. */
export interface Exchange {
  /** Files and folders at the top of `temp`, which the engine writes before the command or reads after it. */
  paths: string[];
  /** A glob, from the copy's root, of files that the engine reads after it although git ignores them. */
  ignored?: string;
}

/** The worker that held a copy is gone, and with it the copy's processes and all that git ignores. */
export class WorkerLost extends Error {
  /** `wasStarted` is false only if the command is known not to have begun. */
  constructor(readonly wasStarted: boolean) {
    super("The worker that held this copy was lost.");
  }
}

export interface Command {
  command: string;
  /** The task's copy: the working folder, and writable. */
  cwd: string;
  /** The folder in it where the command starts instead. Only the command's own script goes there. */
  subfolder?: string;
  /** The copy's own temporary folder, also writable, which lasts as long as the task has the copy. */
  temp: string;
  /** In the sandbox it can only read the copy, so nothing there needs guarding against it. */
  readOnly?: boolean;
  /** Folders inside the hidden ones that it may still read. */
  readable: string[];
  /** What the user lets it read. Credentials and the real project stay hidden in them. */
  allowedPaths?: string[];
  /** Added to the allow-listed environment. */
  env: Record<string, string>;
  /** Put before the rest of PATH. */
  path: string[];
  services: Service[];
  /** The `.env` files in the copy that get the services' addresses. */
  envFiles?: string[];
  /** Allowed besides the package registries. */
  hosts: string[];
  /** Whether a failure anywhere in a pipe fails that pipe. */
  strictPipes?: boolean;
  limits?: ResourceLimits;
  /** How many characters of long output to keep, where a program reads it and not a model. */
  keptAtEachEnd?: number;
  exchange?: Exchange;
  /** Marks the project's setup, whose result a worker keeps for copies with the same inputs. */
  setup?: { inputs: string[]; isOnSnapshot: boolean };
  timeoutMs: number;
  signal: AbortSignal;
  onOutput?(text: string): void;
}

export interface CommandResult {
  /** Null if it was killed at its time limit. */
  exit: number | null;
  /** Both streams as they came, without colours. Long output keeps its start and its end. */
  output: string;
  blockedHosts: string[];
  /** Only after a failure in the sandbox. */
  blockedPaths?: BlockedPath[];
}

export interface BackgroundProcess {
  /** Its output is what has not been taken. Rejects if the process is stopped. */
  result: Promise<CommandResult>;
  /** What it has printed since the last call. */
  takeOutput(): Promise<string>;
  stop(): Promise<void>;
}

/** Commands that share a loopback and their services. They are given one at a time. */
export interface Session {
  /** An empty command only gets the session ready for others like it. */
  run(command: Command): Promise<CommandResult>;
  /** Returns once the command has started, after which its signal has no effect. It has no time limit. */
  start(command: Command): Promise<BackgroundProcess>;
  /** Keeps the sandbox's services and background processes suspended during `work`. Refuses its result if one ran. */
  whilePaused<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Ends all of its processes. */
  close(): Promise<void>;
}

export interface Shell {
  /** Rejects if the signal aborts, once the whole process tree is gone, or if the shell's own machinery fails. */
  run(command: Command): Promise<CommandResult>;
  /** Starts a program to talk to through its input and output. It runs until its signal aborts, and then the stream closes. */
  connect(command: Omit<Command, "timeoutMs" | "onOutput">): Promise<Duplex>;
  /** Starts nothing until it is first used. */
  openSession(): Session;
  /** Ends every process that it started. */
  close(): Promise<void>;
}

export interface Sandbox extends Shell {
  /** Tries one real command, once. Gives the reason why there is no sandbox and how to get one, or nothing. */
  problem(): Promise<string | undefined>;
}

/** Makes any text one word of a POSIX shell. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function formatExports(env: Record<string, string>): string {
  const words = Object.entries(env).map(([name, value]) => quote(`${name}=${value}`));
  return words.length > 0 ? `export -- ${words.join(" ")}` : "";
}
