import { expect, test } from "vitest";
import type { Turn } from "../../src/run/schema/conversation";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { approve, finish, flaky, gate, overflow, read, reject, say, script, write } from "../support/script.mjs";
import { answered, ask, closedAfterTest, listening, modelFor, replyIn, requestWith, user } from "./support";

async function scripted(parts: object) {
  const fake = await closedAfterTest(startFakeAnthropic(script(parts)));
  const model = await modelFor({}, fake.env);
  /** Takes steps in one conversation, and says what each brought. */
  async function converse(brief: string, steps: number, tags = requestWith().tags): Promise<string[]> {
    const turns: Turn[] = [user(brief)];
    const seen: string[] = [];
    while (seen.length < steps) {
      const outcome = await ask(model, { turns, tags });
      seen.push("failure" in outcome ? outcome.failure.kind : (outcome.reply.calls[0]?.name ?? outcome.reply.text));
      if ("reply" in outcome) turns.push(...answered(outcome.reply));
    }
    return seen;
  }
  return { fake, model, converse };
}

test("a reopened task goes on after its finish, and plays that part again when no step is left", async () => {
  const { converse } = await scripted({ api: [say("Hm."), finish(), read("a"), finish()] });
  expect(await converse("Build", 2)).toEqual(["Hm.", "finish"]);
  expect(await converse("Mend", 2)).toEqual(["read_file", "finish"]);
  expect(await converse("Mend more", 2)).toEqual(["read_file", "finish"]);
});

test("faults meet only the first tries, and a compacted conversation goes on", async () => {
  const { converse } = await scripted({
    api: [flaky(read("a"), { status: 529 }, { cut: "socket" }), overflow(), finish()],
  });
  expect(await converse("Build", 4)).toEqual(["transient", "transient", "read_file", "overflow"]);
  expect(await converse("Summary", 1)).toEqual(["finish"]);
});

test("a step that was never delivered is asked again", async () => {
  const held = gate();
  const { model, converse } = await scripted({ api: [held.hold(write("a", "a")), finish()] });
  const stop = new AbortController();
  const killed = model.call(requestWith({ turns: [user("Build")] }), listening(stop.signal).listener);
  await held.reached;
  stop.abort();
  await expect(killed).rejects.toThrow();
  held.open();
  expect(await converse("Build", 2)).toEqual(["write_file", "finish"]);
});

test("a second review gets the second step, even with the same prompt", async () => {
  const { model } = await scripted({ reviewer: [reject(), approve()] });
  const review = async () => replyIn(await ask(model, { tags: { run: "r", role: "reviewer" } })).calls[0]?.input;
  expect([await review(), await review()]).toMatchObject([{ approved: false }, { approved: true }]);
});

test("an agent with no part, and a script that runs out, are problems", async () => {
  const { fake, converse } = await scripted({ api: [read("a")] });
  await converse("Build", 2);
  await converse("Plan", 1, { run: "r", role: "planner" });
  expect(fake.problems).toEqual([expect.stringMatching(/api ran out/), expect.stringMatching(/no part for planner/)]);
});

test("the fake refuses an edited history and a call with no result", async () => {
  const { fake, model } = await scripted({ api: [read("a")] });
  const [said, results] = answered(replyIn(await ask(model))) as [Turn, Turn];
  await ask(model, { turns: [user("Add labels."), said, results] });
  await ask(model, { turns: [user("Add tags."), said, user("Well?")] });
  expect(fake.problems).toEqual([
    expect.stringMatching(/different conversation/),
    expect.stringMatching(/tool_result/),
  ]);
});
