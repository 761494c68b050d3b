import type { AgentSlots } from "../agent/slots";
import type { Provider } from "../models/provider";
import type { Image } from "../run/schema/conversation";
import type { Purpose, RunEvent, RunStatus, Streamed } from "../run/schema/events";
import type { Plan } from "../run/schema/plan";
import type { SettingsInput } from "../run/schema/settings";
import type { Steer } from "../run/schema/steering";
import type { RunState } from "../run/state/state";
import type { InterruptedWrite } from "../run/views/choice-text";
import type { TurnSummary } from "../run/views/turn";
import type { Buffers } from "../workspace/workspace";
import type { ProposalActions } from "./proposal/api";

// How the editor, the command line and a user's script start, follow, steer and decide runs.
// Whatever the user can mend is thrown as a `UserError`.

export type { Buffers };

export interface Host {
  folder: string;
  /** Keys, addresses, `CREWBOARD_HOME` and `PATH` are read from here. By default, the process's own. */
  env?: Record<string, string | undefined>;
  /** The path of the ripgrep program. By default, the one that is installed with the package. */
  ripgrep?: string;
  /** The key that the user stored for exactly this address. It wins over the environment's. */
  storedKey?(address: string): Promise<string | undefined>;
  /** Ends a message about a missing or refused key, in place of the name of its variable. */
  keyAdvice?: string;
  /** Providers that only this host has. */
  providers?: Provider[];
  buffers?: Buffers;
  /** One cap on the agents of all runs that are given it. */
  agentSlots?: AgentSlots;
}

export interface RunRequest {
  request: string;
  images?: Image[];
  /** The id of a finished run to build on. */
  after?: string;
  /** Used in place of the planner's. */
  plan?: Plan;
  /** No planner, and one worker. */
  solo?: boolean;
  /** Only a plan, or only a review of the user's own changes. */
  purpose?: Purpose;
  /** For a host that must name a conversation before its first request. `list` gives the name back. */
  session?: string;
}

export interface RunSummary {
  id: string;
  /** The id of its conversation's first turn. */
  conversation: string;
  /** The name that a host gave its conversation. */
  session?: string;
  /** Only its start, if it is long. */
  request: string;
  status: RunStatus;
  /** It waits for an answer, or has ended short of ready. */
  needsUser: boolean;
  startedAt: number;
  cost_usd: number | null;
}

export interface Diagnosis {
  subject: string;
  ok: boolean;
  detail: string;
}

export interface SignInHost {
  /** For an `${input:…}`. `definition` shows where the value will go. */
  askForInput(id: string, definition: string): Promise<string | undefined>;
  /** Shows the server's sign-in page. */
  open(url: string): void;
  signal: AbortSignal;
}

export interface Project {
  /** As the host spelled it, which may be by way of a link. */
  readonly folder: string;
  /** A Markdown file of the notes that agents have kept, which the user may edit. It may not exist yet. */
  readonly memoryFile: string;
  /** The notes in `memoryFile`, oldest first. */
  readNotes(): string[];
  addNotes(notes: readonly string[]): Promise<void>;
  removeNotes(notes: readonly string[]): Promise<void>;
  /** Writes a new role's file from a template, and gives its path. Throws if the file is there. */
  createRole(name: string): Promise<string>;
  /** Checks the request and the settings and records a new run, which `drive` then sets going. */
  create(request: RunRequest, settings: SettingsInput): Promise<Run>;
  /** Records a run of the request for each of the settings. They start from the same files, and divide the budget. */
  createAttempts(request: RunRequest, settings: readonly SettingsInput[]): Promise<Run[]>;
  /** The latest run, unless an id is given. Of several attempts, that is the best one. */
  open(id?: string): Promise<Run>;
  /** Newest first. */
  list(): Promise<RunSummary[]>;
  /** The turns of a run's conversation that came before it, oldest first. */
  turns(id: string): Promise<TurnSummary[]>;
  /** The id of the run whose proposal is open at this turn: its own, unless it built nothing, as for a question. */
  findProposingTurn(id: string): Promise<string>;
  /** The project's files as agents see them, without secret or ignored ones. */
  listFiles(): Promise<string[]>;
  /** An apply or an undo that a crash left half done, which its run's `recover` finishes or takes back. */
  interruptedWrite(): Promise<InterruptedWrite | undefined>;
  /** Adds the setup, checks and services that Crewboard has found to the project's config. Gives the keys added. */
  init(): Promise<string[]>;
  /** The names of the MCP servers that some role is granted. */
  listServers(): Promise<string[]>;
  /** Asks for what an MCP server needs, and keeps it for later runs. Gives false if it needs nothing. */
  signIn(server: string, host: SignInHost): Promise<boolean>;
  doctor(settings: SettingsInput): Promise<Diagnosis[]>;
}

export interface RunListener {
  /** Called when `state` holds the event. */
  onEvent?(event: RunEvent): void;
  onStreamed?(streamed: Streamed): void;
}

export interface Run extends ProposalActions {
  readonly id: string;
  /** One object for as long as the run is open, which changes in place. */
  readonly state: RunState;
  /** Who drives it now. A run whose status is active and whose driver is `nobody` has crashed, or not begun. */
  driver(): "here" | "elsewhere" | "nobody";
  /** Follows the run, also when another process drives it. Gives the function that stops following. */
  subscribe(listener: RunListener): () => void;
  /** The journal so far, read from disk. */
  events(): Iterable<RunEvent>;

  /**
   * Goes on until the run is ready or has stopped. `settings` are laid over those that it had.
   * Failed tasks get another go unless `retry` is false.
   */
  drive(options?: { settings?: SettingsInput; retry?: boolean }): Promise<void>;
  /** Pauses the run at once, wherever it is driven. Where that is here, it resolves when no process is left. */
  stop(): Promise<void>;
  /** With no driver the command is recorded, and takes effect at the next `drive`. */
  steer(command: Steer): Promise<void>;
}
