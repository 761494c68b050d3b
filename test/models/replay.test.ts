import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ask, listening, open, replyIn, requestWith } from "./support";

async function replaying(source: string) {
  const folder = await mkdtemp(join(tmpdir(), "replay-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const replay = join(folder, "run.jsonl");
  await writeFile(replay, source);
  return (await open({ replay })).pick({ role: "backend", tier: "standard" });
}

const RECORDING = [
  { agent: "api", reply: { text: "First, a  look.\n", calls: [{ name: "list_files", input: {} }] }, ms: 100 },
  { agent: "reviewer", reply: { text: "Fine.", calls: [] } },
  { agent: "api", reply: { calls: [{ name: "finish", input: { summary: "Done." } }] } },
  { agent: "slow", reply: { calls: [] }, ms: 600_000 },
].map((step) => JSON.stringify(step));

test.each([RECORDING.join("\n"), `\uFEFF${RECORDING.join("\r\n\r\n")}\r\n`])(
  "answers by agent and step, with no key and at no cost (%#)",
  async (source) => {
    const { model, cost } = await replaying(source);
    expect(replyIn(await ask(model, { step: 1 })).calls).toMatchObject([
      { name: "finish", input: { summary: "Done." } },
    ]);
    expect(replyIn(await ask(model, { tags: { run: "r", role: "reviewer" } })).text).toBe("Fine.");
    const { heard, listener } = listening();
    const { usage } = await model.call(requestWith(), listener);
    expect(heard).toMatchObject({ starts: 1, text: "First, a  look.\n" });
    expect(usage && cost(usage)).toBe(0);
    expect(await ask(model, { step: 2 })).toMatchObject({
      failure: { message: expect.stringMatching(/no reply 3 for "api"/) },
    });
  },
);

test("a recording's estimate is passed on as one, and nothing is charged", async () => {
  const step = { agent: "api", reply: {}, estimate: { input: 900, usd: 0.02 } };
  const { model, cost } = await replaying(JSON.stringify(step));
  const { usage } = await ask(model);
  expect(usage).toMatchObject({ input: 900, estimated: true, replayed_usd: 0.02 });
  expect(cost(usage)).toBe(0);
});

test("a recorded wait can be stopped", async () => {
  const { model } = await replaying(RECORDING.join("\n"));
  const stop = new AbortController();
  const waiting = model.call(requestWith({ tags: { run: "r", role: "slow" } }), listening(stop.signal).listener);
  stop.abort();
  await expect(waiting).rejects.toThrow(/abort/);
});

test("a faulty or missing recording is named", async () => {
  await expect(replaying(`${RECORDING[0]}\n{`)).rejects.toThrow(/Line 2 of .*run\.jsonl/);
  await expect(replaying('{"agent": "api"}')).rejects.toThrow(/Line 1 .*\(reply: /);
  await expect(open({ replay: join(tmpdir(), "no-such-recording") })).rejects.toThrow(
    /cannot be read.*no-such-recording/,
  );
});
