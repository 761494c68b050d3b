import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { Envelope, ToHost, type ToPanel, typedPart } from "../../run/protocol/panel-messages";
import { attempt, logFault } from "../messages";
import type { Session } from "../session/session";
import { currentSelection, problemCount, withAttachments } from "./attachments";
import { summarizeChanges } from "./changes";
import { Feed } from "./feed";
import { fileFinder } from "./file-finder";
import { renderPage } from "./page";

const RUNS_SHOWN = 50;
const EDITOR_DELAY_MS = 150;

function parse(message: unknown): ToHost {
  const parsed = ToHost.safeParse(message);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(
    `That could not be sent (${issue?.path.at(-1)?.toString()}: ${issue?.message}). Change it and try again.`,
  );
}

async function openConfig(folder: string): Promise<void> {
  const uri = vscode.Uri.joinPath(vscode.Uri.file(folder), ".crewboard", "config.json");
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(uri, { ignoreIfExists: true, contents: Buffer.from('{\n  "env": {}\n}\n') });
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(uri);
}

/** Joins one webview to the session. The page is thrown away whenever it is hidden, and says `ready` when it is back. */
export class Connection implements vscode.Disposable {
  private ready = false;
  private feed?: Feed;
  private unsent: string[] = [];
  private editorTimer?: NodeJS.Timeout;
  private readonly findFiles = fileFinder();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly webview: vscode.Webview,
    private readonly session: Session,
    assets: vscode.Uri,
  ) {
    this.listeners = [
      webview.onDidReceiveMessage((data) => this.receive(data).catch(logFault)),
      session.onDidSwapRun(() => this.sendRun()),
      session.onEvent((event) => this.feed?.addEvent(event)),
      session.onStreamed((streamed) => this.feed?.addStreamed(streamed)),
      session.onDidChangeDriver(() => this.feed?.flush()),
      session.onDidChangeProposal(() => this.sendChanges().catch(logFault)),
      vscode.window.onDidChangeTextEditorSelection(() => this.sendEditorSoon()),
      vscode.window.onDidChangeActiveTextEditor(() => this.sendEditorSoon()),
      vscode.languages.onDidChangeDiagnostics(() => this.sendEditorSoon()),
    ];
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.html = renderPage(webview.asWebviewUri(assets).toString(), webview.cspSource);
  }

  compose(text: string): void {
    if (this.ready) this.post({ type: "compose", text });
    else this.unsent.push(text);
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
    const { ticket, message } = Envelope.parse(data);
    const ok = await attempt(() => this.handle(parse(message)));
    this.feed?.flush();
    this.post({ type: "done", ticket, ok });
  }

  private async handle(message: ToHost): Promise<unknown> {
    const { session } = this;
    switch (message.type) {
      case "ready":
        return this.greet();
      case "start": {
        const request = await withAttachments(message.request, message.selection, session.project?.folder);
        const after = message.follow_up ? session.run?.id : undefined;
        return session.start({ request, images: message.images, after });
      }
      case "steer":
        return session.steer(message.command);
      case "command":
        return vscode.commands.executeCommand(`crewboard.${message.name}`);
      case "review":
        return vscode.commands.executeCommand("crewboard.reviewChanges", message.path, message.line);
      case "take_fix":
        return vscode.commands.executeCommand("crewboard.takeFix", message.finding);
      case "open_config":
        return session.project && openConfig(session.project.folder);
      case "open_run":
        return session.open(message.id);
      case "list_runs":
        return this.sendRuns();
      case "find_files":
        return this.post({ type: "files", query: message.query, paths: await this.findFiles(message.query) });
      case "watch":
        return this.feed?.watch(message.agent, message.until);
      case "load_timeline":
        return this.feed?.loadTimeline();
    }
  }

  private async greet(): Promise<void> {
    await this.session.restored;
    this.ready = true;
    this.sendRun();
    this.sendEditorSoon();
    for (const text of this.unsent.splice(0)) this.compose(text);
    await this.sendChanges();
  }

  private sendRun(): void {
    const { run } = this.session;
    if (!this.ready) return;
    this.feed?.dispose();
    this.feed = run && new Feed(run, (message) => this.post(message));
    if (!run) this.post({ type: "run", driver: "nobody" });
  }

  private async sendChanges(): Promise<void> {
    const { run, proposal } = this.session;
    if (!this.ready) return;
    const changes = proposal && summarizeChanges(proposal, await run?.choice());
    if (proposal !== this.session.proposal) return;
    this.feed?.flush();
    this.post({ type: "changes", changes });
  }

  private async sendRuns(): Promise<void> {
    const runs = (await this.session.list()).slice(0, RUNS_SHOWN);
    this.post({
      type: "runs",
      runs: runs.map(({ startedAt, request, ...run }) => ({
        ...run,
        request: typedPart(request),
        started_at: startedAt,
      })),
    });
  }

  private sendEditorSoon(): void {
    clearTimeout(this.editorTimer);
    if (!this.ready) return;
    this.editorTimer = setTimeout(
      () => this.post({ type: "editor", selection: currentSelection()?.label, problems: problemCount() }),
      EDITOR_DELAY_MS,
    );
  }
}
