import type { Position, SymbolPlaces } from "../language/analyzer";
import type { RunJournal, Waiter } from "../run/journal";
import type { Image } from "../run/schema/conversation";
import type { CommandResult, Exchange } from "../sandbox/shell";
import type { Copy, Files, History } from "../workspace/workspace";

// What tools need of the agent that has them. Approval and confinement happen behind these, once.

export interface Recording {
  journal: RunJournal;
}

export interface Reading {
  files: Files;
}

/** To follow an empty result. Inside an installed package nothing is left out. */
export function describeIgnored(path = ""): string {
  const isInPackage = /(^|\/)(node_modules|site-packages|\.?venv)(\/|$)/.test(path);
  return isInPackage ? "" : " Files that git ignores were left out. For an installed package, give its folder as path.";
}

export interface ReadingHistory {
  history: History;
}

export interface Fetching {
  /** Whether the user allows this address's host. They are asked if they have not said. */
  mayFetch(url: URL, waiter: Waiter): Promise<boolean>;
}

export interface Showing {
  /** Shows the user what an agent saw. */
  postScreenshot(agent: string, caption: string, image: Image): void;
}

export interface Navigating {
  /** `locate` picks the symbol in the file's text. Throws a `Refusal` if no language server can answer. */
  findSymbol(
    path: string,
    locate: (text: string) => Omit<Position, "path">,
    signal: AbortSignal,
  ): Promise<SymbolPlaces>;
}

export interface Writing {
  copy: Copy;
  /** Where a write to `path` lands. Throws a `Refusal` unless the agent may write there. */
  writable(
    path: string,
    waiter: Waiter,
    options?: { followLastLink: boolean },
  ): Promise<{ path: string; exists: boolean }>;
}

export interface CommandRequest {
  command: string;
  seconds: number;
  /** It runs until the task ends, and `seconds` does not count. */
  background?: boolean;
  /** The number of a background command to end first. */
  stop?: number;
  /** For a check, a verify command or setup: it has a loopback and services of its own, a failure anywhere in a pipe fails it, and it is run again once the user has allowed a path that it lacked. */
  isCheck?: boolean;
  isSetup?: boolean;
  keptAtEachEnd?: number;
  exchange?: Exchange;
  /** Gives variables to add, from those that the command has otherwise. */
  addEnv?(env: Record<string, string>): Record<string, string>;
  /** Called when the command is about to start: after setup, and after any permission. */
  onStart?(): void;
  onOutput?(text: string): void;
}

/** `remarks` tell the agent what happened around the command, such as a failed setup. */
export interface Ran extends CommandResult {
  remarks: string[];
  /** Its number, if it is still running. */
  background?: number;
}

export interface Running {
  /** Runs a command in the agent's copy, after the project's setup. Throws a `Refusal` if it may not run. */
  run(request: CommandRequest, waiter: Waiter): Promise<Ran>;
  /** Whether a service or a background command is running, which a page could come from. */
  mayHaveServer(): boolean;
  /** What background commands have printed, and which have ended, since the agent was last told. */
  takeBackgroundNews(waiter: Waiter): Promise<string[]>;
  /** The files that have changed since this was last asked. */
  changedLately(): Promise<string[]>;
}
