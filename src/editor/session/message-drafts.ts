import * as vscode from "vscode";
import type { MessageDraft } from "../../run/protocol/panel-messages";

const DRAFTS = "messageDrafts";

/** What the user has typed and not sent. It is kept here, so that it outlasts the panel in which it was typed. */
export class MessageDrafts {
  private readonly changes = new vscode.EventEmitter<MessageDraft>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly memory: vscode.Memento) {}

  get all(): MessageDraft[] {
    return this.memory.get<MessageDraft[]>(DRAFTS, []);
  }

  set(draft: MessageDraft): void {
    const others = this.all.filter(({ key }) => key !== draft.key);
    void this.memory.update(DRAFTS, draft.text || draft.to ? [...others, draft] : others);
    this.changes.fire(draft);
  }
}
