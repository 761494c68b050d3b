import type {
  AttemptRow,
  Changes,
  ConversationRow,
  Delta,
  Driver,
  History,
  ToPanel,
} from "../../run/protocol/panel-messages";
import type { Plan } from "../../run/schema/plan";
import { fold } from "../../run/state/fold";
import type { RunState } from "../../run/state/state";
import { type Chat, foldChat, streamToChat } from "../../run/views/chat";
import { foldTimeline, type Timeline } from "../../run/views/timeline";
import { addStreamed, foldTranscript, type Transcript } from "../../run/views/transcript";

interface Store {
  /** Goes up each time that the host sends a whole state. Until then nothing is known. */
  generation: number;
  state?: RunState;
  history?: History;
  driver: Driver;
  /** How far the host's clock is ahead of this one, as it may be over a remote connection. */
  skew: number;
  chat?: Chat;
  attempts?: AttemptRow[];
  changes?: Changes & { run?: string };
  planDraft?: Plan;
  transcript?: Transcript;
  timeline?: Timeline;
  conversations?: ConversationRow[];
  files?: { query: string; paths: string[] };
  editor: { selection?: string; problems: number; model?: string };
}

/** All that the host has said. */
export const store: Store = { generation: 0, driver: "nobody", skew: 0, editor: { problems: 0 } };

export function replaceRun({ state, history, driver }: Extract<ToPanel, { type: "run" }>): void {
  store.generation++;
  store.state = state;
  store.history = history;
  store.driver = driver;
  store.chat = undefined;
  if (!store.attempts?.some(({ id }) => id === state?.id)) store.attempts = undefined;
  store.changes = undefined;
  store.planDraft = undefined;
  store.transcript = undefined;
  store.timeline = undefined;
}

export function applyDelta(delta: Delta): void {
  const { state, chat, timeline, transcript } = store;
  if ("streamed" in delta) {
    if (chat) streamToChat(chat, delta.streamed);
    if (transcript?.agent === delta.streamed.agent) addStreamed(transcript.live, delta.streamed);
    return;
  }
  const event = { ...delta.event, ...delta.stamp };
  if (!state || event.seq <= state.seq) return;
  fold(state, event);
  if (chat) foldChat(chat, event);
  if (timeline) foldTimeline(timeline, event);
  if (transcript) foldTranscript(transcript, event);
  store.skew = event.at - Date.now();
}

/** Whether some process is at work on the run. Without one, a task that the state calls running is not. */
export function isDriven(): boolean {
  return store.driver !== "nobody";
}
