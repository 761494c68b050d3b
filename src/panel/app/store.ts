import type { Changes, Delta, Driver, PastRun, ToPanel } from "../../run/protocol/panel-messages";
import { fold } from "../../run/state/fold";
import type { RunState } from "../../run/state/state";
import { foldTimeline, type Timeline } from "../../run/views/timeline";
import { addStreamed, foldTranscript, type Transcript } from "../../run/views/transcript";
import { addToRequest } from "../request/draft";
import { settle } from "./host";
import { atHome } from "./navigation";
import { keepFor } from "./persisted";
import { redraw, redrawNextFrame } from "./redraw";

interface Store {
  /** Goes up each time that the host sends a whole state. Until then nothing is known. */
  generation: number;
  state?: RunState;
  driver: Driver;
  /** How far the host's clock is ahead of this one, as it may be over a remote connection. */
  skew: number;
  changes?: Changes;
  transcript?: Transcript;
  timeline?: Timeline;
  runs?: PastRun[];
  files?: { query: string; paths: string[] };
  editor: { selection?: string; problems: number };
}

/** All that the host has said. */
export const store: Store = { generation: 0, driver: "nobody", skew: 0, editor: { problems: 0 } };

function apply(delta: Delta): void {
  const { state, timeline, transcript } = store;
  if ("streamed" in delta) {
    if (transcript?.agent === delta.streamed.agent) addStreamed(transcript.live, delta.streamed);
    return;
  }
  const event = { ...delta.event, ...delta.stamp };
  if (!state || event.seq <= state.seq) return;
  fold(state, event);
  if (timeline) foldTimeline(timeline, event);
  if (transcript) foldTranscript(transcript, event);
  store.skew = event.at - Date.now();
}

export function receive(message: ToPanel): void {
  switch (message.type) {
    case "run":
      store.generation++;
      Object.assign(store, { state: message.state, driver: message.driver });
      Object.assign(store, { changes: undefined, transcript: undefined, timeline: undefined });
      keepFor(message.state?.id);
      break;
    case "deltas":
      store.driver = message.driver;
      for (const delta of message.deltas) apply(delta);
      redrawNextFrame();
      return;
    case "changes":
      store.changes = message.changes;
      break;
    case "transcript":
      store.transcript = message.transcript;
      break;
    case "timeline":
      store.timeline = message.timeline;
      break;
    case "runs":
      store.runs = message.runs;
      break;
    case "files":
      store.files = message;
      break;
    case "editor":
      store.editor = message;
      break;
    case "compose":
      atHome.set(true);
      addToRequest(message.text);
      break;
    case "done":
      settle(message.ticket, message.ok);
      return;
  }
  redraw();
}

/** Whether some process is at work on the run. Without one, a task that the state calls running is not. */
export function isDriven(): boolean {
  return store.driver !== "nobody";
}
