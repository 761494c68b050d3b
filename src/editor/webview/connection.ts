import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { Envelope, ToHost, type ToPanel } from "../../run/protocol/panel-messages";
import type { RunEvent } from "../../run/schema/events";
import { serial } from "../../run/serial";
import { attempt, logFault } from "../messages";
import { countProblems, findSelection } from "../session/attachments";
import { listAttemptRows } from "../session/attempts";
import { nameModel } from "../session/settings";
import type { WindowState } from "../session/window-state";
import { act } from "./actions";
import { summarizeChanges } from "./changes";
import { Feed } from "./feed";
import { createFileFinder } from "./file-finder";
import { renderPage } from "./page";

const EDITOR_DELAY_MS = 150;
const CHANGES_ATTEMPT: RunEvent["type"][] = ["status_changed", "model_called", "task_merged", "files_written"];

function parse(message: unknown): ToHost {
  const parsed = ToHost.safeParse(message);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(
    `That could not be sent (${issue?.path.at(-1)?.toString()}: ${issue?.message}). Change it and try again.`,
  );
}

/** Keeps one webview up to date. The page is thrown away whenever it is hidden, and says `ready` when it is back. */
export class Connection implements vscode.Disposable {
  private ready = false;
  private feed?: Feed;
  private unsent: ToPanel[] = [];
  private editorTimer?: NodeJS.Timeout;
  private readonly choiceLooks = serial();
  private readonly findFiles = createFileFinder();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly webview: vscode.Webview,
    private readonly state: WindowState,
    assets: vscode.Uri,
  ) {
    const { conversations, session, list, messageDrafts, planDrafts } = state;
    this.listeners = [
      webview.onDidReceiveMessage((data) => this.receive(data).catch(logFault)),
      conversations.onDidShow(() => this.sendRun().catch(logFault)),
      conversations.onEvent(({ turn, event }) => {
        if (turn === conversations.current) this.feed?.addEvent(event);
        if (CHANGES_ATTEMPT.includes(event.type) && conversations.attempts.includes(turn)) this.sendAttempts();
      }),
      conversations.onStreamed(({ turn, streamed }) => {
        if (turn === conversations.current) this.feed?.addStreamed(streamed);
      }),
      conversations.onDidChangeDriver(() => {
        this.feed?.flush();
        this.sendAttempts();
      }),
      session.onDidChangeProposal(() => this.sendChanges().catch(logFault)),
      list.onDidChange(() => this.post({ type: "conversations", rows: list.rows })),
      messageDrafts.onDidChange((draft) => this.post({ type: "message_draft", draft })),
      planDrafts.onDidChange(() => this.sendPlanDraft()),
      vscode.window.onDidChangeTextEditorSelection(() => this.sendEditorSoon()),
      vscode.window.onDidChangeActiveTextEditor(() => this.sendEditorSoon()),
      vscode.workspace.onDidChangeConfiguration(() => this.sendEditorSoon()),
      vscode.languages.onDidChangeDiagnostics(() => this.sendEditorSoon()),
    ];
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.html = renderPage(webview.asWebviewUri(assets).toString(), webview.cspSource);
  }

  postWhenReady(message: ToPanel): void {
    if (this.ready) this.post(message);
    else this.unsent.push(message);
  }

  hidden(): void {
    this.ready = false;
    this.feed?.dispose();
    this.feed = undefined;
  }

  dispose(): void {
    this.hidden();
    clearTimeout(this.editorTimer);
    for (const listener of this.listeners) listener.dispose();
  }

  private post(message: ToPanel): void {
    if (this.ready) void this.webview.postMessage(message);
  }

  private async receive(data: unknown): Promise<void> {
    const { ticket, run, message } = Envelope.parse(data);
    const ok = await attempt(() => this.handle(parse(message), run));
    this.feed?.flush();
    this.post({ type: "done", ticket, ok });
  }

  private async handle(message: ToHost, run: string | undefined): Promise<unknown> {
    switch (message.type) {
      case "ready":
        return this.greet();
      case "find_files":
        return this.post({ type: "files", query: message.query, paths: await this.findFiles(message.query) });
      case "watch":
        return this.feed?.watch(message.agent, message.until);
      case "load_timeline":
        return this.feed?.loadTimeline();
      default:
        return act(this.state, message, run);
    }
  }

  private async greet(): Promise<void> {
    await this.state.conversations.restored;
    this.ready = true;
    for (const draft of this.state.messageDrafts.all) this.post({ type: "message_draft", draft });
    const sending = this.sendRun();
    this.sendEditorSoon();
    for (const message of this.unsent.splice(0)) this.post(message);
    await Promise.all([sending, this.state.list.refresh()]);
  }

  private async sendRun(): Promise<void> {
    const { current, history } = this.state.conversations;
    if (!this.ready) return;
    this.feed?.dispose();
    this.feed = current && new Feed(current.run, (message) => this.post(message), history);
    if (!current) this.post({ type: "run", driver: "nobody" });
    this.sendPlanDraft();
    this.sendAttempts();
    await Promise.all([this.feed?.loadChat(), this.sendChanges()]);
  }

  private sendAttempts(): void {
    const { attempts } = this.state.conversations;
    if (attempts.length > 0) this.post({ type: "attempts", rows: listAttemptRows(attempts) });
  }

  private sendPlanDraft(): void {
    const { conversations, planDrafts } = this.state;
    // The run's plan must not be older than the draft that it replaces.
    this.feed?.flush();
    this.post({ type: "plan_draft", plan: conversations.current && planDrafts.get(conversations.current) });
  }

  /** Each look takes a snapshot, so a proposal that was replaced while it waited for its turn gets none. */
  private sendChanges(): Promise<void> {
    const { session } = this.state;
    const { run, proposal } = session;
    return this.choiceLooks(async () => {
      if (!this.ready || proposal !== session.proposal) return;
      const choice = proposal && (await run?.choice());
      if (proposal !== session.proposal) return;
      this.feed?.flush();
      this.post({ type: "changes", run: run?.id, changes: proposal && summarizeChanges(proposal, choice) });
    });
  }

  private sendEditorSoon(): void {
    clearTimeout(this.editorTimer);
    if (!this.ready) return;
    this.editorTimer = setTimeout(() => this.sendEditor(), EDITOR_DELAY_MS);
  }

  private sendEditor(): void {
    this.post({ type: "editor", selection: findSelection()?.label, problems: countProblems(), model: nameModel() });
  }
}
