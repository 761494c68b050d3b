import { LIMITS } from "../../run/limits";
import type { MessageDraft, Recipient } from "../../run/protocol/panel-messages";
import { Image } from "../../run/schema/conversation";
import type { RunState } from "../../run/state/state";
import { isWaitingFor, send } from "../app/host";
import { getShownRun } from "../app/navigation";
import { persisted } from "../app/persisted";
import { redraw } from "../app/redraw";
import { store } from "../app/store";
import { explainIfGone, suggestRecipient, TO_PLANNER } from "./recipient";

const NEW_CONVERSATION = "new";

export interface Draft extends Omit<MessageDraft, "key"> {
  images: Image[];
}

/** One for each conversation, and one for the next new one. The host keeps them, and shows them in every panel. */
const drafts = new Map<string, MessageDraft>();
/** Too large to send with every keystroke, so they stay in the panel where they were attached. */
const attachedImages = persisted<Record<string, Image[] | undefined>>("draftImages", {}, "always");

export function receiveDraft(draft: MessageDraft): void {
  if (!isWaitingFor("draft_message")) drafts.set(draft.key, draft);
}

/** Names the draft that the composer shows. */
export function getDraftKey(): string {
  return (getShownRun() && store.history?.conversation) ?? NEW_CONVERSATION;
}

export function getDraft(key = getDraftKey()): Draft {
  const { text = "", to } = drafts.get(key) ?? {};
  return { text, to, images: attachedImages.get()[key] ?? [] };
}

/** Whom the draft on show is for. An empty one has no reason to keep a recipient who has gone. */
export function getRecipient(state: RunState | undefined): Recipient {
  const { text, to } = getDraft();
  const keepsRecipient = to !== undefined && (text !== "" || !explainIfGone(state, to));
  return keepsRecipient ? to : suggestRecipient(state);
}

export function updateDraft(fields: Partial<Draft>, key = getDraftKey()): void {
  const { text, to, images } = { ...getDraft(key), ...fields };
  if (fields.images) attachedImages.set({ ...attachedImages.get(), [key]: images.length > 0 ? images : undefined });
  const draft = { key, text, to };
  drafts.set(key, draft);
  void send({ type: "draft_message", draft });
  redraw();
}

/** Takes out of a draft what was sent. What was typed or attached meanwhile stays. */
export function removeSent(key: string, sent: Draft): void {
  const { text, images } = getDraft(key);
  const rest = text.startsWith(sent.text) ? text.slice(sent.text.length).trimStart() : text;
  const unsentImages = images.filter((image) => !sent.images.includes(image));
  updateDraft({ text: rest, images: unsentImages, to: rest ? TO_PLANNER : undefined }, key);
}

/** What was typed while a conversation was starting belongs to that conversation. */
export function moveNewDraftTo(conversation: string): void {
  updateDraft(getDraft(NEW_CONVERSATION), conversation);
  updateDraft({ text: "", images: [], to: undefined }, NEW_CONVERSATION);
}

/** The composer takes the keyboard's focus whenever this goes up. */
export const focusRequests = { count: 0 };

export function requestFocus(): void {
  focusRequests.count++;
  redraw();
}

export function addressTo(to: Recipient): void {
  updateDraft({ to });
  requestFocus();
}

export function addToDraft(text: string): void {
  const { text: before, to: chosen } = getDraft();
  const to = (before ? chosen : undefined) ?? TO_PLANNER;
  // As whole lines, since `@a.js` is also the start of `@a.json`.
  const isPresent = `\n${before}\n`.includes(`\n${text.trimEnd()}\n`);
  if (!isPresent) updateDraft({ text: before.trim() ? `${before.trimEnd()}\n${text}` : text, to });
  requestFocus();
}

function readAsBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** Attaches those of the files that a model can be shown, and says why if one is left out. */
export async function attachImages(files: File[]): Promise<string | undefined> {
  const key = getDraftKey();
  let fault: string | undefined;
  for (const file of files) {
    const media_type = Image.shape.media_type.safeParse(file.type).data;
    if (!media_type) fault = `${file.name} is not a PNG, JPEG, GIF or WebP image.`;
    else if (file.size > LIMITS.imageBytes)
      fault = `${file.name} is over ${LIMITS.imageBytes / 2 ** 20} MiB. Scale it down.`;
    else if (getDraft(key).images.length >= LIMITS.images) fault = `A request takes ${LIMITS.images} images at most.`;
    else {
      const data = await readAsBase64(file);
      updateDraft({ images: [...getDraft(key).images, { media_type, data }] }, key);
    }
  }
  return fault;
}
