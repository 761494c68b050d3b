import { expect, test } from "vitest";
import { completeLine } from "../../src/cli/conversation/completion";
import { builds, eventually, part, project } from "../support/project";
import { all, answer, edit, finish, gate, plan } from "../support/script.mjs";

const FILES = { "app.js": "const colour = 'grey';\n" };
const paint = (from, to) => all(edit("app.js", from, to), finish(`Made it ${to}.`));
const ESCAPE = "\u001b";
const paste = (text) => `${ESCAPE}[200~${text}${ESCAPE}[201~`;

/** Opens the conversation. `type(keys, awaited)` types, and waits for new text on the screen. */
async function converse(shop, args = []) {
  const { child, printed, ended } = shop.start(args, { terminal: true, env: { NO_COLOR: "1", TERM: "xterm" } });
  await eventually(() => printed.stdout.includes("> "));
  async function type(keys, awaited?) {
    const from = printed.stdout.length;
    child.stdin.write(keys);
    if (awaited) await eventually(() => printed.stdout.includes(awaited, from));
  }
  return { type, ended };
}

test("at a terminal, one conversation answers, changes, applies and undoes, and comes back with --continue", async () => {
  const shop = await project({ planner: [answer("It is grey."), paint("grey", "red"), answer("Red now.")] }, FILES);
  const { type, ended } = await converse(shop);
  await type("Colour of @a\t", "p.js");
  await type("\\\rplease\r", "It is grey.");
  await eventually(async () => (await (await shop.engine()).list())[0].status === "ready");
  await type(`${paste("Error: dull\r\tat app.js:1")}\r`, "/diff shows it");
  await type("/diff\r", "+const colour = 'red';");
  await type("/apply\r", "Applied the proposal");
  expect(shop.read("app.js")).toContain("red");
  await type("/cost\r", "in 2 turns");
  await type("/undo\r", "Took back");
  expect(shop.files()).toEqual(FILES);
  await type("/quit\r");
  expect(await ended).toMatchObject({ code: 0 });
  const [first, second] = shop.fake.from("planner");
  expect(first.prompt).toContain("Colour of @app.js\nplease");
  expect(second.news).toContain("Error: dull\n\tat app.js:1");

  const again = await converse(shop, ["--continue"]);
  await again.type(`${ESCAPE}[A${ESCAPE}[A\r`, "Red now.");
  expect(shop.fake.from("planner")[2]).toMatchObject({
    news: expect.stringContaining("Colour of @app.js\nplease"),
    prompt: expect.stringContaining("Error: dull"),
  });
  await again.type("\u0004");
  await again.ended;
});

test("Escape interrupts a turn, the next message joins it, and a plan is approved in place", async () => {
  const thinking = gate();
  const shop = await project({
    planner: (request) =>
      request.news.includes("WITH-A-TEAM") ? plan([part("api")]) : thinking.hold(answer("Never."))(request),
    api: builds("api"),
  });
  const { type, ended } = await converse(shop);
  await type("Add tags\r");
  await thinking.reached;
  await type(ESCAPE, "Interrupted.");
  await type("WITH-A-TEAM\r", "Build this?");
  await type("y\r", "Ready · 1 file");
  await type("\u0003");
  expect(await ended).toMatchObject({ code: 0 });
  expect(await (await shop.engine()).list()).toHaveLength(1);
});

test("diff and apply reach past a question, and name the open proposal of another conversation", async () => {
  const shop = await project({ planner: [paint("grey", "red"), answer("Because."), answer("Hello.")] }, FILES);
  const change = await shop.run();
  expect(await shop.cli(["run", "--continue", "--yes", "Why?"])).toMatchObject({ code: 0 });
  expect((await shop.cli(["diff"])).stdout).toContain("+const colour = 'red';");

  await shop.run({}, { request: "Something else" });
  expect((await shop.cli(["apply"])).stderr).toContain(`crewboard apply ${change.id}`);
  expect(shop.files()).toEqual(FILES);
  const conversations = (await (await shop.engine()).list()).map(({ conversation }) => conversation === change.id);
  expect(conversations).toEqual([false, true, true]);
});

test.each([
  ["see @s", ["@src/"]],
  ["see @src/", ["@src/one.js", "@src/deep/"]],
  ["@Two", ["@src/deep/two.js"]],
  ["me@s", []],
  ["/d", ["/diff"]],
])("%s completes to %j", async (line, matches) => {
  const [found] = await completeLine(line, ["/diff", "/new"], async () => ["src/one.js", "src/deep/two.js"]);
  expect(found).toEqual(matches);
});
