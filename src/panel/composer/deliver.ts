import type { Recipient } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import type { RunState } from "../../run/state/state";
import { send, steer } from "../app/host";
import { pickedView, showsList } from "../app/navigation";
import { store } from "../app/store";
import { getDraft, getDraftKey, moveNewDraftTo, removeSent } from "./draft";

function sendText(to: Exclude<Recipient, { kind: typeof PLANNER }>, text: string): Promise<boolean> {
  if (to.kind === "question") return steer({ type: "answer", id: to.ask, answer: text });
  return steer({ type: "note", to: to.agent, text });
}

/** Sends the draft on show, which keeps its text until the host has recorded it. Without `state`, it starts a conversation. */
export async function deliverDraft(
  state: RunState | undefined,
  to: Recipient,
  options: { selection: boolean; attempts: boolean },
): Promise<void> {
  const key = getDraftKey();
  const draft = getDraft(key);
  const text = draft.text.trim();
  if (to.kind !== PLANNER) {
    if (await sendText(to, text)) removeSent(key, { ...draft, images: [] });
    return;
  }
  if (!(await send({ type: "send", text, images: draft.images, is_new: !state, ...options }))) return;
  removeSent(key, draft);
  if (!state && store.history) moveNewDraftTo(store.history.conversation);
  // That is where the reply comes.
  if (!state || key === getDraftKey()) {
    showsList.set(false);
    pickedView.set(undefined);
  }
}
