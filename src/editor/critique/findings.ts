import * as vscode from "vscode";
import { isCritique } from "../../run/state/queries";
import { listRemarks, type Remark, TAKE_FIX } from "../review/remarks";
import { pathIn } from "../session/buffers";
import type { Session } from "../session/session";

/** Shows the findings on the user's own changes as comments in their files. The editor moves them as the user types. */
export class FindingThreads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("crewboard.findings", "Crewboard's review");
  private readonly threads = new Map<string, { thread: vscode.CommentThread; markdown: string }>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly session: Session,
    private readonly extension: vscode.Uri,
  ) {
    this.listeners = vscode.Disposable.from(
      session.onDidSwapRun(() => this.update()),
      session.onDidChangeProposal(() => this.update()),
    );
  }

  dispose(): void {
    this.listeners.dispose();
    this.controller.dispose();
  }

  private update(): void {
    const { run, proposal } = this.session;
    const remarks = run && proposal && isCritique(run.state) ? listRemarks(run.state, proposal) : [];
    for (const [key, { thread }] of this.threads) {
      if (remarks.some((remark) => remark.thread === key)) continue;
      thread.dispose();
      this.threads.delete(key);
    }
    for (const remark of remarks) this.show(remark);
  }

  private show(remark: Remark): void {
    const known = this.threads.get(remark.thread);
    if (known?.markdown === remark.markdown) return;
    const thread = known?.thread ?? this.createThread(remark);
    if (!thread) return;
    const body = new vscode.MarkdownString(remark.markdown);
    body.isTrusted = { enabledCommands: [TAKE_FIX] };
    const author = { name: remark.author, iconPath: vscode.Uri.joinPath(this.extension, "media", "icon.png") };
    const { Collapsed, Expanded } = vscode.CommentThreadCollapsibleState;
    thread.label = remark.title;
    thread.canReply = false;
    thread.comments = [{ body, author, mode: vscode.CommentMode.Preview }];
    thread.state = remark.settled ? vscode.CommentThreadState.Resolved : vscode.CommentThreadState.Unresolved;
    thread.collapsibleState = remark.settled ? Collapsed : Expanded;
    this.threads.set(remark.thread, { thread, markdown: remark.markdown });
  }

  /** The path is a model's, and may lead out of the project. */
  private createThread({ path, line }: Remark): vscode.CommentThread | undefined {
    const folder = this.session.project?.folder;
    if (!folder) return undefined;
    const uri = vscode.Uri.joinPath(vscode.Uri.file(folder), path);
    const row = Math.max(line - 1, 0);
    return pathIn(folder, uri)
      ? this.controller.createCommentThread(uri, new vscode.Range(row, 0, row, 0), [])
      : undefined;
  }
}
