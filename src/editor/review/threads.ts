import * as vscode from "vscode";
import type { Proposal } from "../../engine/index";
import type { Drafts, UnsentComment } from "./drafts";
import { lineToRow, rowToLine } from "./layout";
import { escapeMarkdown, listRemarks, type Remark, TAKE_FIX } from "./remarks";
import type { InlineReview } from "./review";
import { REVIEW_SCHEME, reviewUri, toProjectPath } from "./uris";

export interface DraftComment extends vscode.Comment {
  draft: UnsentComment;
}

interface Subject {
  path: string;
  line: number;
  remark?: Remark;
  sent: Proposal["comments"];
  drafts: UnsentComment[];
}

/** Keeps the editor's comment threads in step with the reviewer's findings, the flags and the user's comments. */
export class Threads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("crewboard", "Crewboard");
  private readonly shown = new Map<string, { thread: vscode.CommentThread; subject: Subject; content: string }>();
  private readonly listeners: vscode.Disposable;
  private editing?: string;

  constructor(
    private readonly review: InlineReview,
    private readonly drafts: Drafts,
    private readonly media: vscode.Uri,
  ) {
    this.controller.options = { prompt: "Tell the team what to change…", placeHolder: "What should change here?" };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === REVIEW_SCHEME ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.listeners = vscode.Disposable.from(
      review.onDidChange(() => this.update()),
      drafts.onDidChange(() => this.update()),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === REVIEW_SCHEME && this.update(),
      ),
    );
  }

  /** Where a comment typed into this thread belongs. A thread that the user has just opened gives way to ours. */
  claim(thread: vscode.CommentThread): Omit<UnsentComment, "id" | "text"> {
    for (const [key, { thread: known, subject }] of this.shown)
      if (known === thread)
        return { thread: key, path: subject.path, line: subject.line, about: subject.remark?.message };
    const path = toProjectPath(thread.uri);
    const layout = this.review.layout(path);
    const line = layout ? rowToLine(layout, thread.range?.end.line ?? 0) : 1;
    thread.dispose();
    return { thread: `comment ${line} ${path}`, path, line };
  }

  edit(draft: UnsentComment | undefined): void {
    this.editing = draft?.id;
    this.update();
  }

  dispose(): void {
    this.listeners.dispose();
    this.controller.dispose();
  }

  private subjects(): Map<string, Subject> {
    const { run, proposal } = this.review.session;
    const subjects = new Map<string, Subject>();
    if (!run || !proposal) return subjects;
    for (const remark of listRemarks(run.state, proposal))
      if (this.review.file(remark.path)) subjects.set(remark.thread, { ...remark, remark, sent: [], drafts: [] });
    for (const comment of proposal.comments) {
      const { path, line = 1 } = comment;
      if (path === undefined || !this.review.file(path)) continue;
      const key = `comment ${line} ${path}`;
      const subject = subjects.get(key) ?? { path, line, sent: [], drafts: [] };
      subjects.set(key, subject);
      subject.sent.push(comment);
    }
    for (const draft of this.drafts.all) {
      const subject = subjects.get(draft.thread) ?? { path: draft.path, line: draft.line, sent: [], drafts: [] };
      subjects.set(draft.thread, subject);
      subject.drafts.push(draft);
    }
    return subjects;
  }

  private update(): void {
    const subjects = this.subjects();
    for (const [key, { thread }] of this.shown) {
      if (subjects.get(key)?.path === toProjectPath(thread.uri)) continue;
      thread.dispose();
      this.shown.delete(key);
    }
    for (const [key, subject] of subjects) {
      const layout = this.review.layout(subject.path);
      const row = layout ? lineToRow(layout, subject.line) : 0;
      const range = new vscode.Range(row, 0, row, 0);
      const before = this.shown.get(key);
      const thread = before?.thread ?? this.controller.createCommentThread(reviewUri(subject.path), range, []);
      thread.range = range;
      // Setting the comments again would throw away what the user is typing into one.
      const content = JSON.stringify([subject, subject.drafts.find(({ id }) => id === this.editing)?.id]);
      if (content !== before?.content) this.fill(thread, subject);
      this.shown.set(key, { thread, subject, content });
    }
  }

  private fill(thread: vscode.CommentThread, { remark, sent, drafts }: Subject): void {
    const { Collapsed, Expanded } = vscode.CommentThreadCollapsibleState;
    thread.label = remark?.title ?? "Your comment";
    thread.comments = [
      ...(remark ? [this.remarkComment(remark)] : []),
      ...sent.flatMap((comment) => this.sentComments(comment)),
      ...drafts.map((draft) => this.draftComment(draft)),
    ];
    thread.canReply = drafts.length === 0;
    thread.contextValue = drafts.length > 0 ? "unsent" : undefined;
    thread.state = remark?.settled ? vscode.CommentThreadState.Resolved : vscode.CommentThreadState.Unresolved;
    thread.collapsibleState = remark?.settled ? Collapsed : Expanded;
  }

  private remarkComment({ markdown, author }: Remark): vscode.Comment {
    const body = new vscode.MarkdownString(markdown);
    body.isTrusted = { enabledCommands: [TAKE_FIX] };
    const iconPath = vscode.Uri.joinPath(this.media, "icon.png");
    return { body, mode: vscode.CommentMode.Preview, author: { name: author, iconPath } };
  }

  private sentComments({ text, answer }: Proposal["comments"][number]): vscode.Comment[] {
    const create = (name: string, icon: string, body: string, label?: string): vscode.Comment => ({
      body: new vscode.MarkdownString(escapeMarkdown(body)),
      mode: vscode.CommentMode.Preview,
      author: { name, iconPath: vscode.Uri.joinPath(this.media, icon) },
      label,
    });
    if (!answer) return [create("You", "you.svg", text, "Sent")];
    return [create("You", "you.svg", text), create(answer.task, "icon.png", answer.text)];
  }

  private draftComment(draft: UnsentComment): DraftComment {
    const mode = draft.id === this.editing ? vscode.CommentMode.Editing : vscode.CommentMode.Preview;
    const author = { name: "You", iconPath: vscode.Uri.joinPath(this.media, "you.svg") };
    return { draft, body: draft.text, mode, author, label: "Not sent", contextValue: "draft" };
  }
}
