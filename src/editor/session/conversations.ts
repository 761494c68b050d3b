import * as vscode from "vscode";
import type { Project, Run, RunRequest, RunSummary } from "../../engine/api";
import type { History } from "../../run/protocol/panel-messages";
import type { RunEvent, Streamed } from "../../run/schema/events";
import type { SettingsInput } from "../../run/schema/settings";
import { serial } from "../../run/serial";
import { isActive } from "../../run/state/queries";
import { logFault } from "../messages";
import { findBestAttempt } from "./attempts";
import type { Projects } from "./projects";
import { readSettings } from "./settings";
import { Turn, type TurnListener } from "./turn";

const SHOWN_CONVERSATION = "conversation";
const DRIVER_POLL_MS = 2_000;

interface Shown {
  turn: Turn;
  history: History;
  /** The turn whose proposal was open when this one came on show. */
  proposing: Turn;
  /** Every attempt at its request, itself included, or none. */
  attempts: Turn[];
  /** The user opened this attempt, or all had ended, so no better one takes its place. */
  isPicked: boolean;
}

/** What to lay over the user's settings: once for a run, or once for each of several attempts. */
type Overrides = SettingsInput | SettingsInput[];

async function createRuns(project: Project, request: RunRequest, overrides: Overrides = {}): Promise<Run[]> {
  const withUsers = (settings: SettingsInput): SettingsInput => ({ ...readSettings(project.folder), ...settings });
  if (Array.isArray(overrides)) return project.createAttempts(request, overrides.map(withUsers));
  return [await project.create(request, withUsers(overrides))];
}

/** The conversations of this window. One is on show, and the others go on out of sight. */
export class Conversations implements vscode.Disposable {
  /** That of the conversation on show, or else the folder last worked in. */
  project?: Project;
  /** Resolves once the conversation that was last on show is back. */
  restored: Promise<void>;

  private readonly shows = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<{ turn: Turn; event: RunEvent }>();
  private readonly streams = new vscode.EventEmitter<{ turn: Turn; streamed: Streamed }>();
  private readonly drivers = new vscode.EventEmitter<Turn>();
  /** Another turn has come on show. */
  readonly onDidShow = this.shows.event;
  /** For every turn that is followed. Its state already holds the event. */
  readonly onEvent = this.events.event;
  readonly onStreamed = this.streams.event;
  readonly onDidChangeDriver = this.drivers.event;

  private shown?: Shown;
  private readonly turns = new Map<string, Turn>();
  private readonly inOrder = serial();
  private readonly listeners: vscode.Disposable;
  private readonly turnListener: TurnListener = {
    onEvent: (turn, event) => {
      if (event.type === "status_changed") {
        turn.endedUnseen = turn !== this.current && !this.attempts.includes(turn) && !isActive(event.status);
        if (this.attempts.includes(turn)) this.showBestAttempt().catch(logFault);
      }
      this.events.fire({ turn, event });
    },
    onStreamed: (turn, streamed) => this.streams.fire({ turn, streamed }),
    onDriverChanged: (turn) => this.drivers.fire(turn),
  };

  constructor(
    private readonly projects: Projects,
    private readonly memory: vscode.Memento,
  ) {
    this.restored = this.restore().catch(logFault);
    // A driver in another process may come, go or die without an event.
    const poll = setInterval(() => {
      for (const turn of this.followed) turn.refreshDriver();
    }, DRIVER_POLL_MS);
    this.listeners = vscode.Disposable.from(
      { dispose: () => clearInterval(poll) },
      vscode.workspace.onDidGrantWorkspaceTrust(() => {
        if (!this.shown) this.restored = this.restore().catch(logFault);
      }),
    );
  }

  /** The turn on show. */
  get current(): Turn | undefined {
    return this.shown?.turn;
  }

  get history(): History | undefined {
    return this.shown?.history;
  }

  /** The turn whose proposal is open. Until the current one builds something, that is an earlier one. */
  get proposing(): Turn | undefined {
    return this.current?.state.planStage === "approved" ? this.current : this.shown?.proposing;
  }

  /** Every attempt at the request on show, if it has several. */
  get attempts(): Turn[] {
    return this.shown?.attempts ?? [];
  }

  /** Those on show, at work, or waiting for the user. */
  get followed(): Turn[] {
    return [...this.turns.values()];
  }

  /** Starts a conversation, shows it, and leaves it going. */
  async start(project: Project, request: RunRequest, overrides?: Overrides): Promise<void> {
    await this.restored;
    await this.launch(project, await createRuns(project, request, overrides));
  }

  /** Starts the turn that follows this one. */
  async followUp(last: Turn, request: RunRequest, overrides?: Overrides): Promise<void> {
    const { project, conversation } = last;
    await last.waitUntilReleased();
    await this.launch(project, await createRuns(project, { ...request, after: last.run.id }, overrides), conversation);
  }

  /** Shows a turn, and stops nothing. */
  open(project: Project, summary: Pick<RunSummary, "id" | "conversation">): Promise<void> {
    return this.inOrder(async () => this.show(await this.load(project, summary)));
  }

  openAttempt(id: string): Promise<void> {
    return this.inOrder(async () => {
      const attempt = this.attempts.find(({ run }) => run.id === id);
      if (attempt) await this.show(attempt);
      if (attempt && this.shown) this.shown.isPicked = true;
    });
  }

  /** Follows a turn out of sight, for as long as it is at work or waits for the user. */
  follow(project: Project, summary: RunSummary): Promise<Turn> {
    return this.inOrder(() => this.load(project, summary));
  }

  async stopAll(): Promise<void> {
    const driven = this.followed.filter(({ run }) => run.driver() === "here");
    await Promise.allSettled(driven.map(({ run }) => run.stop()));
  }

  dispose(): void {
    this.listeners.dispose();
    for (const turn of this.followed) turn.dispose();
  }

  private async restore(): Promise<void> {
    const project = await this.projects.remembered();
    this.project = project;
    const runs = (await project?.list()) ?? [];
    const lastShown = this.memory.get<string>(SHOWN_CONVERSATION);
    const latest = runs.find(({ conversation }) => conversation === lastShown) ?? runs[0];
    if (project && latest) await this.open(project, latest);
  }

  private launch(project: Project, runs: Run[], conversation = runs[0]?.id ?? ""): Promise<void> {
    return this.inOrder(async () => {
      const turns = runs.map((run) => this.track(project, run, conversation));
      if (turns[0]) await this.show(turns[0]);
      for (const turn of turns) turn.start();
    });
  }

  private showBestAttempt(): Promise<void> {
    return this.inOrder(async () => {
      const best = findBestAttempt(this.attempts);
      if (!best || this.shown?.isPicked) return;
      await this.show(best);
      if (this.shown) this.shown.isPicked = true;
    });
  }

  /** An attempt that has been pruned is left out. */
  private async loadAttempts({ project, conversation, state }: Turn): Promise<Turn[]> {
    const ids = state.attempts?.runs ?? [];
    const loaded = await Promise.allSettled(ids.map((id) => this.load(project, { id, conversation })));
    return loaded.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  }

  private async load(project: Project, { id, conversation }: Pick<RunSummary, "id" | "conversation">): Promise<Turn> {
    return this.turns.get(id) ?? this.track(project, await project.open(id), conversation);
  }

  private track(project: Project, run: Run, conversation: string): Turn {
    const turn = new Turn({ project, run, conversation, memory: this.memory, listener: this.turnListener });
    this.turns.set(run.id, turn);
    return turn;
  }

  private async show(turn: Turn): Promise<void> {
    if (turn === this.current) return;
    const { project, run, conversation } = turn;
    const [earlier, proposingId] = await Promise.all([project.turns(run.id), project.findProposingTurn(run.id)]);
    const proposing = await this.load(project, { id: proposingId, conversation });
    const attempts = await this.loadAttempts(turn);
    const isPicked = findBestAttempt(attempts) !== undefined;
    this.shown = { turn, history: { conversation, earlier }, proposing, attempts, isPicked };
    this.project = project;
    for (const other of this.followed) if (other.conversation === conversation) other.endedUnseen = false;
    this.releaseIdleTurns();
    void this.projects.remember(project);
    void this.memory.update(SHOWN_CONVERSATION, conversation);
    this.shows.fire();
  }

  private releaseIdleTurns(): void {
    for (const turn of this.followed) {
      const isShown = turn === this.shown?.turn || turn === this.shown?.proposing || this.attempts.includes(turn);
      if (isShown || turn.needsUser || turn.run.driver() !== "nobody") continue;
      turn.dispose();
      this.turns.delete(turn.run.id);
    }
  }
}
