import type { ToPanel } from "../../run/protocol/panel-messages";
import { addToDraft, receiveDraft, requestFocus } from "../composer/draft";
import { receivePlanDraft } from "../plan/draft";
import { resolveTicket } from "./host";
import { showsList } from "./navigation";
import { selectRun } from "./persisted";
import { redraw, redrawNextFrame } from "./redraw";
import { isReplay } from "./status";
import { applyDelta, replaceRun, store } from "./store";

export function receive(message: ToPanel): void {
  switch (message.type) {
    case "run":
      replaceRun(message);
      selectRun(message.state?.id);
      break;
    case "deltas":
      store.driver = message.driver;
      for (const delta of message.deltas) applyDelta(delta);
      redrawNextFrame();
      return;
    case "chat":
      store.chat = message.chat;
      break;
    case "changes":
      store.changes = message.changes && { ...message.changes, run: message.run };
      break;
    case "message_draft":
      receiveDraft(message.draft);
      break;
    case "plan_draft":
      receivePlanDraft(message.plan);
      break;
    case "transcript":
      store.transcript = message.transcript;
      break;
    case "timeline":
      store.timeline = message.timeline;
      break;
    case "conversations":
      store.conversations = message.rows;
      break;
    case "attempts":
      store.attempts = message.rows;
      break;
    case "files":
      store.files = message;
      break;
    case "editor":
      store.editor = message;
      break;
    case "compose":
      if (store.state && isReplay(store.state)) showsList.set(true);
      addToDraft(message.text);
      break;
    case "navigate":
      showsList.set(message.to === "list");
      if (message.to === "list") requestFocus();
      break;
    case "done":
      resolveTicket(message.ticket, message.ok);
      return;
  }
  redraw();
}
