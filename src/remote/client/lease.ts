import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, UserError } from "../../run/errors";
import { WorkerLost } from "../../sandbox/shell";
import { truncateMiddle } from "../../text/truncate";
import {
  Answer,
  type Call,
  decodeMessage,
  encodeMessage,
  type Grant,
  type Input,
  LAPSE_MS,
  MESSAGE_BYTES,
  OPERATIONS,
  type Operation,
  type Output,
  PART_BYTES,
  Progress,
  splitIntoParts,
} from "../protocol";
import type { Activity, Server } from "./server";

interface CallOptions {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** One copy's place on a worker. */
export interface Lease {
  /** The worker's own queue. */
  readonly queue: string;
  /** Rejects with `WorkerLost` if the lease ends first, and after that always. */
  call<Name extends Operation>(operation: Name, input: Input<Name>, options?: CallOptions): Promise<Output<Name>>;
  hasEnded(): boolean;
  /** Zero while anything but a background command runs. */
  countIdleMs(): number;
  release(): Promise<void>;
}

const RENEW_MS = LAPSE_MS / 4;
const PROGRESS_MS = 250;
/** How long a stop or a release waits to hear that the processes are gone. */
const FAREWELL_MS = 1_500;
const PARTS_AT_ONCE = 4;
const ERROR_CHARACTERS = 2_000;
const ERRORS = { model: Refusal, user: UserError, bug: Error };

async function mapInGroups<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let at = 0; at < items.length; at += PARTS_AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + PARTS_AT_ONCE).map((item, n) => work(item, at + n)))));
  return results;
}

async function followProgress(
  activity: Activity,
  report: CallOptions["onProgress"],
  signal: AbortSignal,
): Promise<void> {
  while (report) {
    await sleep(PROGRESS_MS, undefined, { signal });
    const { details } = await activity.describe(signal);
    if (details && !signal.aborted) report(Progress.parse(details));
  }
}

/** `holder` is the lease's own activity, which ends when the worker dies. */
export function openLease(server: Server, holder: Activity, lease: string, { queue, sharesStorage }: Grant): Lease {
  const partBytes = sharesStorage ? PART_BYTES.throughStorage : PART_BYTES.throughServer;
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const renewal = setInterval(() => call("renew", {}).catch(() => {}), RENEW_MS);
  let busyCalls = 0;
  let lastUsed = performance.now();
  let cancelling: Promise<void> | undefined;

  function end(): Promise<void> {
    clearInterval(renewal);
    ending.abort();
    cancelling ??= holder.cancel();
    return cancelling;
  }
  holder.result(ending.signal).then(end, end);

  /** Once it is cancelled it can no longer start, so the answer holds. Without an answer it may have started. */
  async function abandon(activity: Activity): Promise<WorkerLost> {
    void end();
    await activity.cancel();
    const found = await activity.describe(AbortSignal.timeout(FAREWELL_MS)).catch(() => undefined);
    return new WorkerLost(!found || found.isOpen || found.wasStarted);
  }

  async function execute(message: Call, { signal, onProgress }: CallOptions): Promise<unknown> {
    signal?.throwIfAborted();
    if (ending.signal.aborted) throw new WorkerLost(false);
    const activity = await server.start("call", message, queue, LAPSE_MS).catch(() => {
      void end();
      throw new WorkerLost(true);
    });
    const done = new AbortController();
    const stop = (): void => done.abort();
    const signals = signal ? [signal, ending.signal] : [ending.signal];
    for (const one of signals) one.addEventListener("abort", stop);
    if (signals.some(({ aborted }) => aborted)) stop();
    followProgress(activity, onProgress, done.signal).catch(() => {});
    try {
      return await activity.result(done.signal);
    } catch {
      if (!signal?.aborted) throw await abandon(activity);
      const patience = AbortSignal.timeout(FAREWELL_MS);
      await activity.cancel();
      await activity.result(patience).catch(() => {});
      throw signal.reason;
    } finally {
      stop();
      for (const one of signals) one.removeEventListener("abort", stop);
    }
  }

  async function send(message: Call, options: CallOptions): Promise<Extract<Answer, { type: "bytes" | "inParts" }>> {
    const answer = Answer.parse(await execute(message, options));
    if (answer.type === "error") throw new ERRORS[answer.blame](truncateMiddle(answer.message, ERROR_CHARACTERS));
    if (answer.type !== "ended") return answer;
    void end();
    throw new WorkerLost(answer.wasStarted);
  }

  async function sendRequest(request: Uint8Array, options: CallOptions): ReturnType<typeof send> {
    const parts = splitIntoParts(request, partBytes);
    const id = randomUUID();
    if (parts.length === 1) return send({ type: "request", lease, id, request }, options);
    const { signal } = options;
    await mapInGroups(parts, (part, index) => send({ type: "putPart", lease, id, index, part }, { signal }));
    return send({ type: "requestInParts", lease, id }, options);
  }

  async function takeParts(id: string, count: number, signal: AbortSignal | undefined): Promise<Uint8Array> {
    if (count > MESSAGE_BYTES / partBytes) throw new Error("The worker's answer is too large.");
    const parts = await mapInGroups(Array.from({ length: count }), async (_, index) => {
      const answer = await send({ type: "takePart", lease, id, index }, { signal }).catch((error: unknown) => {
        // The request itself has been carried out.
        throw error instanceof WorkerLost ? new WorkerLost(true) : error;
      });
      if (answer.type !== "bytes" || answer.bytes.length > partBytes) throw new Error("The worker sent a wrong part.");
      return answer.bytes;
    });
    return Buffer.concat(parts);
  }

  async function call<Name extends Operation>(
    operation: Name,
    input: Input<Name>,
    options: CallOptions = {},
  ): Promise<Output<Name>> {
    const isUse = operation !== "renew" && operation !== "wait";
    if (isUse) busyCalls += 1;
    try {
      const answer = await sendRequest(encodeMessage({ operation, input }), options);
      const bytes = answer.type === "bytes" ? answer.bytes : await takeParts(answer.id, answer.parts, options.signal);
      const { data, error } = OPERATIONS[operation].output.safeParse(decodeMessage(bytes));
      if (error) throw new Error(`The worker's answer was refused: ${error.issues[0]?.message}.`);
      return data as Output<Name>;
    } finally {
      if (isUse) busyCalls -= 1;
      if (isUse) lastUsed = performance.now();
    }
  }

  return {
    queue,
    call,
    hasEnded: () => ending.signal.aborted,
    countIdleMs: () => (busyCalls > 0 ? 0 : performance.now() - lastUsed),
    async release() {
      // A cancel alone would wait for the lease's next heartbeat.
      const releasing = call("release", {}).catch(() => {});
      await Promise.race([releasing, sleep(FAREWELL_MS, undefined, { ref: false })]);
      await end();
    },
  };
}
