import fc from "fast-check";
import { expect, test } from "vitest";
import { readPartialField } from "../../src/agent/partial-input";
import { project } from "../support/project";
import { answer } from "../support/script.mjs";

test("any start of a call's input gives a well-formed start of its field", () => {
  const holds = (text, cut) => {
    const json = JSON.stringify({ answer: text });
    const start = readPartialField(json.slice(0, cut % json.length), "answer");
    expect([text.startsWith(start), start.isWellFormed(), readPartialField(json, "answer")]).toEqual([
      true,
      true,
      text,
    ]);
  };
  fc.assert(fc.property(fc.string({ unit: "binary" }), fc.nat(), holds), { seed: 1 });
});

test("an answer is streamed before it is handed in", async () => {
  const text = 'It is in "app.js".\nSee line 1, where it is set.';
  const run = await (await project({ planner: [answer(text)] })).create();
  const pieces = [];
  run.subscribe({
    onStreamed(streamed) {
      if (streamed.kind === "answer" && run.state.answer === undefined) pieces.push(streamed.text);
    },
  });
  await run.drive();
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("")).toBe(text);
});
