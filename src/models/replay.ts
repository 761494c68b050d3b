import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { errorMessage, UserError } from "../run/errors";
import type { Usage } from "../run/schema/conversation";
import type { Listener, Model, Outcome } from "./model";

const count = z.number().nonnegative().default(0);

const Step = z.object({
  agent: z.string(),
  reply: z.object({
    text: z.string().default(""),
    calls: z.array(z.object({ name: z.string(), input: z.unknown().default({}) })).default([]),
  }),
  /** How long the reply takes. */
  ms: z.number().nonnegative().max(600_000).default(0),
  /** What the reply would take from a real model, in tokens and dollars. */
  estimate: z.object({ input: count, output: count, cache_read: count, cache_write: count, usd: count }).optional(),
});
type Step = z.infer<typeof Step>;

const FRAME_MS = 50;

/** A model that gives each agent its recorded replies, in order. The file has one step as JSON on each line. */
export async function readRecording(path: string): Promise<Model> {
  const source = await readFile(path, "utf8").catch((error: unknown) => {
    throw new UserError(`The recording cannot be read (${errorMessage(error)}): mend or clear the replay setting.`);
  });
  const steps = source
    .split("\n")
    .flatMap((line, index) => (line.trim() ? parseStep(line.trim(), `Line ${index + 1} of ${path}`) : []));
  return {
    id: "replay",
    contextTokens: 1_000_000,
    maxOutputTokens: 128_000,
    async call({ tags, step }, listener) {
      listener.signal.throwIfAborted();
      const agent = tags.role === "summary" ? tags.role : (tags.task ?? tags.role);
      const recorded = steps.filter((candidate) => candidate.agent === agent)[step];
      if (recorded) return play(recorded, step, listener);
      const message = `The recording has no reply ${step + 1} for "${agent}", since this run has gone another way: use a real model to go on.`;
      return { failure: { kind: "bad_request", message } };
    },
  };
}

function parseStep(line: string, place: string): Step {
  try {
    return Step.parse(JSON.parse(line));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? `${issue.path.join(".")}: ${issue.message}` : errorMessage(error);
    throw new UserError(`${place} is not a recorded reply (${cause}): mend it, or clear the replay setting.`);
  }
}

function toUsage(estimate: Step["estimate"]): Usage {
  if (!estimate) return { input: 0, output: 0, cache_read: 0, cache_write: 0 };
  const { usd, ...tokens } = estimate;
  return { ...tokens, estimated: true, replayed_usd: usd };
}

async function play({ reply, ms, estimate }: Step, step: number, listener: Listener): Promise<Outcome> {
  listener.onStart();
  const words = reply.text.split(/(?<=\s)/);
  const frames = Math.max(1, Math.min(words.length, Math.floor(ms / FRAME_MS)));
  for (let left = frames; left > 0; left--) {
    const text = words.splice(0, Math.ceil(words.length / left)).join("");
    if (text) listener.onText("text", text);
    if (ms > 0) await sleep(ms / frames, undefined, { signal: listener.signal });
  }
  return {
    reply: { text: reply.text, calls: reply.calls.map((call, index) => ({ id: `replay_${step}_${index}`, ...call })) },
    usage: toUsage(estimate),
  };
}
