import { setImmediate } from "node:timers/promises";
import type { Run } from "../../engine/api";
import type { Delta, Driver, History, ToPanel } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import type { RunEvent, Streamed } from "../../run/schema/events";
import { emptyChat, foldChat, isInChat, streamToChat } from "../../run/views/chat";
import { emptyTimeline, foldTimeline } from "../../run/views/timeline";
import { addStreamed, emptyTranscript, endsStream, foldTranscript } from "../../run/views/transcript";

const BATCH_MS = 50;
const BATCH_DELTAS = 400;
const SLICE_MS = 15;
const DRIVER_POLL_MS = 2000;

/** The event less what neither the state, the chat nor the watched agent's transcript is made of. */
function withoutBulk(event: RunEvent, watched: string | undefined): RunEvent {
  if (!("agent" in event)) return event;
  const shown = event.agent === watched;
  if (event.type === "conversation_started") return { ...event, system: "", tools: [], history: undefined };
  if (event.type === "prompted") return { ...event, text: shown ? event.text : "", images: undefined };
  if (event.type === "call_marked") return { ...event, memo: "" };
  if (event.type === "call_finished")
    return { ...event, result: { ...event.result, text: shown ? event.result.text : "", images: undefined } };
  if (event.type !== "model_called" || !event.reply) return event;
  if (shown) return { ...event, reply: { ...event.reply, raw: undefined } };
  return { ...event, reply: { text: event.agent === PLANNER ? event.reply.text : "", calls: [] } };
}

/** Tells one webview about one run: its state once, then batches of deltas, and the rest when asked. */
export class Feed {
  private pending: Delta[] = [];
  private timer?: NodeJS.Timeout;
  private driver: Driver;
  private watched?: { agent: string };
  private open = true;
  private readonly live = new Map<string, Streamed[]>();
  /** For each scan of the journal that is under way, the events that have come since it began. */
  private readonly arrivals = new Set<RunEvent[]>();
  /** No event says that another process has died. */
  private readonly poll = setInterval(() => this.flush(), DRIVER_POLL_MS);

  constructor(
    private readonly run: Pick<Run, "state" | "events" | "driver">,
    private readonly post: (message: ToPanel) => void,
    history: History = { conversation: run.state.id, earlier: [] },
  ) {
    this.driver = run.driver();
    post({ type: "run", state: run.state, history, driver: this.driver });
  }

  addEvent(event: RunEvent): void {
    for (const arrived of this.arrivals) arrived.push(event);
    for (const agent of this.live.keys()) if (endsStream(event, agent)) this.live.delete(agent);
    const { seq, at, ...body } = withoutBulk(event, this.watched?.agent);
    this.queue({ event: body, stamp: { seq, at } });
  }

  addStreamed(streamed: Streamed): void {
    const live = this.live.get(streamed.agent) ?? [];
    this.live.set(streamed.agent, live);
    addStreamed(live, streamed);
    if (streamed.agent !== this.watched?.agent && !isInChat(streamed.agent)) return;
    const last = this.pending.at(-1);
    const before = last && "streamed" in last ? last.streamed : undefined;
    if (before?.agent === streamed.agent && before.kind === streamed.kind) addStreamed([before], streamed);
    else this.queue({ streamed: { ...streamed } });
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const driver = this.run.driver();
    if (!this.open || (this.pending.length === 0 && driver === this.driver)) return;
    this.driver = driver;
    this.post({ type: "deltas", deltas: this.pending, driver });
    this.pending = [];
  }

  async watch(agent: string | undefined, until?: number): Promise<void> {
    this.flush();
    const watched = agent === undefined ? undefined : { agent };
    this.watched = watched;
    if (!watched) return;
    const transcript = emptyTranscript(watched.agent, until);
    await this.scan(
      (event) => foldTranscript(transcript, event),
      () => ({ type: "transcript", transcript: { ...transcript, live: this.live.get(watched.agent) ?? [] } }),
      () => this.watched === watched,
    );
  }

  async loadChat(): Promise<void> {
    const chat = emptyChat();
    const withStreams = (): ToPanel => {
      for (const streamed of [...this.live.values()].flat()) streamToChat(chat, streamed);
      return { type: "chat", chat };
    };
    await this.scan((event) => foldChat(chat, event), withStreams);
  }

  async loadTimeline(): Promise<void> {
    const timeline = emptyTimeline();
    await this.scan(
      (event) => foldTimeline(timeline, event),
      () => ({ type: "timeline", timeline }),
    );
  }

  dispose(): void {
    this.open = false;
    clearTimeout(this.timer);
    clearInterval(this.poll);
  }

  private queue(delta: Delta): void {
    this.pending.push(delta);
    if (this.pending.length >= BATCH_DELTAS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Folds the whole journal in slices, and posts the result so that the next delta follows on from it exactly. */
  private async scan(fold: (event: RunEvent) => void, result: () => ToPanel, wanted = () => true): Promise<void> {
    const arrived: RunEvent[] = [];
    this.arrivals.add(arrived);
    try {
      let seq = 0;
      let due = performance.now() + SLICE_MS;
      for (const event of this.run.events()) {
        // A journal that another process writes can be ahead of what this one has been told.
        if (event.seq > this.run.state.seq) break;
        fold(event);
        seq = event.seq;
        if (performance.now() < due) continue;
        await setImmediate();
        if (!this.open || !wanted()) return;
        due = performance.now() + SLICE_MS;
      }
      for (const event of arrived) if (event.seq > seq) fold(event);
      this.flush();
      this.post(result());
    } finally {
      this.arrivals.delete(arrived);
    }
  }
}
