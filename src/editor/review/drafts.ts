import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { logFault } from "../messages";
import type { Session } from "../session/session";

/** A comment that the user has not sent yet. */
export interface UnsentComment {
  id: string;
  /** Names its thread. */
  thread: string;
  path: string;
  /** In the file as proposed. */
  line: number;
  text: string;
  /** The finding or flag that it answers. */
  about?: string;
}

/** The unsent comments on the run on show. They outlive a reload, and pass to the conversation's next proposal. */
export class Drafts implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly listener: vscode.Disposable;
  private shown: { conversation?: string; key: string };

  constructor(
    private readonly session: Session,
    private readonly memory: vscode.Memento,
  ) {
    this.shown = { conversation: session.conversation, key: this.key };
    this.listener = session.onDidSwapRun(() => this.carryOver().catch(logFault));
  }

  get all(): UnsentComment[] {
    return this.memory.get<UnsentComment[]>(this.key, []);
  }

  add(draft: Omit<UnsentComment, "id">): Promise<void> {
    return this.keep([...this.all, { ...draft, id: randomUUID() }]);
  }

  reword(id: string, text: string): Promise<void> {
    return this.keep(this.all.map((draft) => (draft.id === id ? { ...draft, text } : draft)));
  }

  remove(ids: string[]): Promise<void> {
    return this.keep(this.all.filter(({ id }) => !ids.includes(id)));
  }

  dispose(): void {
    this.listener.dispose();
  }

  private async carryOver(): Promise<void> {
    const { conversation, key } = this.shown;
    this.shown = { conversation: this.session.conversation, key: this.key };
    const unsent = this.memory.get<UnsentComment[]>(key, []);
    if (conversation !== this.session.conversation || key === this.key || unsent.length === 0) return;
    await this.keep([...this.all, ...unsent]);
    await this.memory.update(key, undefined);
  }

  private get key(): string {
    return `drafts.${this.session.run?.id}`;
  }

  private async keep(drafts: UnsentComment[]): Promise<void> {
    await this.memory.update(this.key, drafts.length > 0 ? drafts : undefined);
    this.changes.fire();
  }
}
