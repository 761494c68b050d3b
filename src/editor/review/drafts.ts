import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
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

/** The unsent comments on the run on show. They outlive a reload. */
export class Drafts {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly session: Session,
    private readonly memory: vscode.Memento,
  ) {}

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

  private get key(): string {
    return `drafts.${this.session.run?.id}`;
  }

  private async keep(drafts: UnsentComment[]): Promise<void> {
    await this.memory.update(this.key, drafts.length > 0 ? drafts : undefined);
    this.changes.fire();
  }
}
