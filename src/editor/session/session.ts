import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Project, Run } from "../../engine/api";
import type { Proposal } from "../../engine/index";
import { UserError } from "../../run/errors";
import type { Driver } from "../../run/protocol/panel-messages";
import type { RunEvent } from "../../run/schema/events";
import type { CheckResult, Comment } from "../../run/schema/verdicts";
import { serial } from "../../run/serial";
import { commentText } from "../../run/views/turn";
import { logFault } from "../messages";
import type { Conversations } from "./conversations";
import { refuseIfReplay, sendToPlanner } from "./sending";
import type { Turn } from "./turn";

const CHANGES_PROPOSAL: RunEvent["type"][] = ["status_changed", "task_merged", "files_written", "checks_ran"];

/** The open proposal of the conversation on show, and the run that made it. The review works on this. */
export class Session implements vscode.Disposable {
  proposal?: Proposal;

  private readonly swaps = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<RunEvent>();
  private readonly drivers = new vscode.EventEmitter<void>();
  private readonly proposals = new vscode.EventEmitter<void>();
  readonly onDidSwapRun = this.swaps.event;
  /** `run.state` already holds the event. */
  readonly onEvent = this.events.event;
  readonly onDidChangeDriver = this.drivers.event;
  readonly onDidChangeProposal = this.proposals.event;

  private turn?: Turn;
  private readonly listeners: vscode.Disposable;
  private readonly loads = serial();

  constructor(private readonly conversations: Conversations) {
    this.listeners = vscode.Disposable.from(
      conversations.onDidShow(() => {
        this.followProposingTurn();
        this.drivers.fire();
      }),
      conversations.onDidChangeDriver((turn) => {
        if (turn === this.turn || turn === conversations.current) this.drivers.fire();
      }),
      conversations.onEvent(({ turn, event }) => {
        this.followProposingTurn();
        if (turn !== this.turn) return;
        if (CHANGES_PROPOSAL.includes(event.type)) this.loadProposal(turn.run);
        this.events.fire(event);
      }),
    );
  }

  get project(): Project | undefined {
    return this.conversations.project;
  }

  get run(): Run | undefined {
    return this.turn?.run;
  }

  /** A later turn that is at work has taken over the undecided hunks, and would miss what was decided meanwhile. */
  get driver(): Driver | undefined {
    const { current } = this.conversations;
    return current !== this.turn && current?.driver !== "nobody" ? "elsewhere" : this.turn?.driver;
  }

  get restored(): Promise<void> {
    return this.conversations.restored;
  }

  get conversation(): string | undefined {
    return this.turn?.conversation;
  }

  /** For a button or a prompt, which can outlast the proposal on show. Gives the function that brings that one back. */
  rememberProposal(): () => Promise<void> {
    const { run, conversation } = this;
    return async () => {
      if (conversation !== this.conversation)
        await vscode.commands.executeCommand("crewboard.showConversation", conversation);
      await this.settled();
      if (run?.id !== this.run?.id) throw new UserError("A later proposal has replaced that one. Review it instead.");
    };
  }

  /** Sets the run to work on the user's comments. If a later turn has followed it, they are the next message. */
  async requestChanges(comments: Comment[]): Promise<void> {
    const { turn, conversations } = this;
    const { current } = conversations;
    if (!turn || !current) return;
    refuseIfReplay(turn);
    if (turn !== current) return sendToPlanner(conversations, current, { text: comments.map(commentText).join("\n") });
    await turn.run.requestChanges(comments);
    turn.goOn();
  }

  async checkChosen(signal: AbortSignal, branch?: string): Promise<CheckResult[]> {
    return (await this.turn?.checkChosen(signal, branch)) ?? [];
  }

  /** Looks at the user's files again, since they decide which hunks count as accepted. */
  async refreshProposal(): Promise<void> {
    if (this.run) this.loadProposal(this.run, { onlyIfChanged: true });
    await this.settled();
  }

  /** Resolves when `proposal` is up to date with every event so far. */
  async settled(): Promise<void> {
    await this.restored;
    await this.loads(async () => {});
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private followProposingTurn(): void {
    const turn = this.conversations.proposing;
    if (!turn || turn === this.turn) return;
    this.turn = turn;
    this.proposal = undefined;
    this.swaps.fire();
    this.loadProposal(turn.run);
  }

  private loadProposal(run: Run, { onlyIfChanged = false } = {}): void {
    const load = async (): Promise<void> => {
      const proposal = await run.proposal();
      if (run !== this.run || (onlyIfChanged && isDeepStrictEqual(proposal, this.proposal))) return;
      this.proposal = proposal;
      this.proposals.fire();
    };
    this.loads(load).catch(logFault);
  }
}
