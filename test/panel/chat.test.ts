import { expect, test } from "vitest";
import { ENGINE } from "../../src/run/schema/plan";
import { emptyChat, foldChat, streamToChat } from "../../src/run/views/chat";
import { describePhase } from "../../src/run/views/phase";
import { parseFileReference } from "../../src/text/file-reference";
import { madeUpRun, spec } from "./made-up-run";

function chatting() {
  const run = madeUpRun();
  const chat = emptyChat();
  run.listener = { addEvent: (event) => foldChat(chat, event), addStreamed() {} };
  const outline = () => chat.entries.map((entry) => entry.card ?? entry.text ?? `${entry.count} steps`);
  return { run, chat, outline };
}

test("the chat keeps the order of events, groups the planner's steps, and has each card once", () => {
  const { run, outline } = chatting();
  run.call("planner", { text: "Let me look." })();
  run.call("planner")();
  run.propose({ tasks: [spec("api")] });
  run.emit({ type: "message_sent", from: "@user", to: "planner", text: "Why one task?" });
  run.emit({ type: "planner_replied", text: "It is small." });
  expect(outline()).toEqual(["Let me look.", "2 steps", "plan", "Why one task?", "It is small."]);

  run.emit({ type: "plan_approved", by: "@user" });
  run.start("api");
  run.call("api", { text: "A worker's words." })();
  for (const status of ["building", "checking", "reviewing", "building", "checking"])
    run.emit({ type: "status_changed", status });
  expect(outline().slice(2)).toEqual(["Why one task?", "It is small.", "plan", "review", "proposal", "checks"]);
});

test("a streamed answer stays until it is recorded, and then shows once", () => {
  const { run, chat, outline } = chatting();
  streamToChat(chat, { agent: "planner", kind: "answer", text: "In cart.js." });
  run.call("planner", { name: "submit_answer" });
  expect(chat.live).toMatchObject([{ text: "In cart.js." }]);
  run.emit({ type: "request_answered", text: "In cart.js." });
  expect([chat.live, outline()]).toEqual([[], ["In cart.js."]]);
});

test("one check's output is not shown under the next", () => {
  const { run, chat } = chatting();
  streamToChat(chat, { agent: ENGINE, kind: "output", text: "installing" });
  expect(chat.checkOutput).toHaveLength(1);
  run.emit({ type: "check_started", tree: "tree", command: "npm test" });
  expect(chat.checkOutput).toEqual([]);
});

test("a plan waits without a process, and work does not go on without one", () => {
  const { run } = chatting();
  run.propose({ tasks: [spec("api")] });
  expect(describePhase(run.state, false).kind).toBe("awaiting_approval");
  run.approve();
  expect([true, false].map((isDriven) => describePhase(run.state, isDriven).words)).toEqual(["Building 0/1", "Paused"]);
});

test.each([
  ["src/cart.js:12", { path: "src/cart.js", line: 12 }],
  ["./cart.js:12-20", { path: "cart.js", line: 12 }],
  ["cart.js#L3", { path: "cart.js", line: 3 }],
  ["app/(shop)/[id]/page.tsx", { path: "app/(shop)/[id]/page.tsx" }],
  ["docs/größe.md:4", { path: "docs/größe.md", line: 4 }],
  ["command:crewboard.acceptAll", undefined],
  ["https://example.invalid/a.js", undefined],
  ["127.0.0.1:8080", undefined],
])("the file named by %s", (text, expected) => {
  expect(parseFileReference(text)).toEqual(expected);
});
