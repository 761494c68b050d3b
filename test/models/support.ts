import { onTestFinished } from "vitest";
import { type ModelSources, openModels } from "../../src/models/choose";
import type { Listener, Model, ModelRequest, Outcome } from "../../src/models/model";
import type { Reply, ToolResult, Turn } from "../../src/run/schema/conversation";
import { Settings, type SettingsInput } from "../../src/run/schema/settings";

export const open = (settings: SettingsInput, env = {}, more: Partial<ModelSources> = {}) =>
  openModels({ settings: Settings.parse(settings), env, ...more });

export async function modelFor(settings: SettingsInput, env = {}): Promise<Model> {
  return (await (await open(settings, env)).pick({ role: "backend", tier: "standard" })).model;
}

export async function closedAfterTest<Fake extends { close(): Promise<void> }>(starting: Promise<Fake>): Promise<Fake> {
  const fake = await starting;
  onTestFinished(() => fake.close());
  return fake;
}

export const user = (text: string, results: ToolResult[] = []): Turn => ({
  role: "user",
  texts: [text],
  results,
  images: [],
});

/** A reply as it comes back from the journal, and a result for each of its calls. */
export function answered(reply: Reply, result: Partial<ToolResult> = {}): Turn[] {
  const results = reply.calls.map((call) => ({ call: call.id, text: `Ran ${call.name}`, failed: false, ...result }));
  return [{ role: "assistant", ...JSON.parse(JSON.stringify(reply)) }, user("", results)];
}

export const requestWith = (more: Partial<ModelRequest> = {}): ModelRequest => ({
  system: "You build features.",
  tools: [
    { name: "read_file", description: "Reads.", schema: { type: "object", properties: { path: { type: "string" } } } },
  ],
  turns: [user("Add tags.")],
  maxOutputTokens: 1000,
  tags: { run: "run-1", role: "backend", task: "api" },
  step: 0,
  ...more,
});

export function listening(signal = new AbortController().signal) {
  const heard = { starts: 0, text: "", thinking: "" };
  const listener: Listener = {
    signal,
    onStart: () => void heard.starts++,
    onText(kind, text) {
      heard[kind] += text;
    },
  };
  return { heard, listener };
}

export const ask = (model: Model, more?: Partial<ModelRequest>) => model.call(requestWith(more), listening().listener);

export function replyIn(outcome: Outcome): Reply {
  if ("failure" in outcome) throw new Error(outcome.failure.message);
  return outcome.reply;
}
