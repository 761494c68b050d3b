import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { builds, part, project } from "../support/project";
import { all, answer, call, edit, finish, gate, plan, read } from "../support/script.mjs";

const FILES = { "app.js": "const colour = 'grey';\n" };
const paint = (from, to, checks?) =>
  all(edit("app.js", from, to), call("finish", { summary: `Made it ${to}.`, checks }));

/** An editor whose user picks the options named in `picks`, in order. */
async function connect(shop, clientCapabilities = {}) {
  const { child, ended } = shop.start(["acp"]);
  const updates = [];
  const requests = [];
  const picks = [];
  const bytes = Readable.from(child.stdout).map((text) => Buffer.from(text));
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      requests.push(params);
      const wanted = picks.shift();
      const option = params.options.find(({ name }) => name === wanted);
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    })
    .onRequest("elicitation/create", () => ({ action: "accept", content: { answer: picks.shift() } }))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(bytes)));
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities });
  const place = { cwd: shop.folder, mcpServers: [] };
  let { sessionId } = await agent.request("session/new", place);
  const textOf = (kind) => updates.flatMap((one) => (one.sessionUpdate === kind ? one.content.text : [])).join("");
  return {
    agent,
    updates,
    requests,
    textOf,
    sessionId,
    said: () => textOf("agent_message_chunk"),
    async prompt(text, ...chosen) {
      picks.push(...chosen);
      const prompt = typeof text === "string" ? [{ type: "text", text }] : text;
      const { stopReason } = await agent.request("session/prompt", { sessionId, prompt });
      expect(picks).toEqual([]);
      return stopReason;
    },
    async load(id) {
      sessionId = id;
      await agent.request("session/load", { ...place, sessionId });
    },
    leave() {
      child.stdin.end();
      return ended;
    },
  };
}

test("an editor asks, changes, applies and undoes in one conversation, which another process loads", async () => {
  const planner = [read("app.js"), answer("It is grey."), paint("grey", "red"), answer("Red, if you apply it.")];
  const shop = await project({ planner }, FILES);
  const editor = await connect(shop);
  const link = { type: "resource_link", name: "app.js", uri: pathToFileURL(join(shop.folder, "app.js")).href };
  expect(await editor.prompt([{ type: "text", text: "Colour of" }, link])).toBe("end_turn");
  expect(editor.said()).toBe("It is grey.\n\n");
  expect(editor.updates).toContainEqual(expect.objectContaining({ sessionUpdate: "tool_call", kind: "read" }));
  expect(shop.fake.from("planner")[0].prompt).toContain("Colour of @app.js");

  await editor.prompt("Make it red", "Not yet");
  expect(editor.requests[0].toolCall.content).toEqual([
    { type: "diff", path: join(shop.folder, "app.js"), oldText: FILES["app.js"], newText: "const colour = 'red';\n" },
  ]);
  expect(shop.files()).toEqual(FILES);
  expect(await editor.leave()).toMatchObject({ code: 0 });

  const next = await connect(shop);
  const { sessions } = await next.agent.request("session/list", { cwd: shop.folder });
  expect(sessions).toMatchObject([{ sessionId: editor.sessionId, title: "Colour of @app.js" }]);
  await expect(next.load("unknown")).rejects.toThrow(/not found/i);
  await next.load(editor.sessionId);
  expect(next.textOf("user_message_chunk")).toBe("Colour of @app.js\n\nMake it red\n\n");
  expect(next.said()).toMatch(/It is grey\..*Made it red\./s);
  await next.prompt("And now?");
  expect(shop.fake.from("planner").at(-1).prompt).toContain("Make it red");
  await next.prompt("/apply", "Apply");
  expect(shop.read("app.js")).toContain("red");
  await next.prompt("/undo");
  expect(shop.files()).toEqual(FILES);
});

test("a plan is changed by a message and approved, and a worker's question is answered by the next message", async () => {
  const shop = await project({
    planner: [plan([part("web")]), plan([part("api")], { checks: ["node --version"] })],
    api: [call("ask_user", { question: "Which port?" }), ...builds("api")],
  });
  const editor = await connect(shop);
  await editor.prompt("Add tags", "Answer in a message");
  await editor.prompt("An API instead", "Approve");
  expect(editor.said()).toMatch(/Commands that will run\s+```\nnode --version.*api asks: Which port\?/s);
  await editor.prompt("8080", "Apply");
  expect(shop.results("api")[0].text).toContain("8080");
  expect(shop.read("api/index.js")).toBe("api\n");
  const plans = editor.updates.filter(({ sessionUpdate }) => sessionUpdate === "plan");
  expect([...new Set(plans.map(({ entries }) => entries[0].status))]).toEqual(["pending", "in_progress", "completed"]);
  expect(editor.updates).toContainEqual(expect.objectContaining({ title: "node --version", kind: "execute" }));
});

test("a cancelled turn goes on, a form answers a question, and a failing change is not offered unasked", async () => {
  const thinking = gate();
  const question = call("ask_user", { question: "Which red?" });
  const broken = paint("grey", "red", ["grep -q grey app.js"]);
  const steps = [thinking.hold(answer("Never.")), question, broken];
  const shop = await project((request) => {
    const step = steps.shift() ?? finish();
    return typeof step === "function" ? step(request) : step;
  }, FILES);
  const editor = await connect(shop, { elicitation: { form: {} } });
  await expect(editor.prompt(" ")).rejects.toThrow("The request is empty");
  const cancelled = editor.prompt("Make it red");
  await thinking.reached;
  await editor.agent.notify("session/cancel", { sessionId: editor.sessionId });
  expect(await cancelled).toBe("cancelled");

  await editor.prompt("/resume", "Crimson");
  expect(shop.results("planner")[0].text).toContain("Crimson");
  expect(editor.said()).toContain("Needs attention");
  expect(editor.requests).toEqual([]);
});
