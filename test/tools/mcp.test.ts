// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders of MCP's files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { toToolSpec } from "../../src/tools/mcp/spec";
import { hostServer } from "../sandbox/support";
import { answering, builds, eventually, gave, part, project, refused, resume } from "../support/project";
import { processesWith } from "../support/project-folder.mjs";
import { all, answer, call, finish, plan, task } from "../support/script.mjs";
import { startProtectedServer } from "./protected-server";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const CONFIG = ".crewboard/config.json";
const everything = { command: "node", args: [EVERYTHING, "stdio", "${workspaceFolder}"] };
const unruly = { command: "node", args: [resolve("test/tools/unruly-server.mjs"), "${workspaceFolder}/../calls"] };

const use = (tool, input?) => call(`mcp__demo__${tool}`, input);
const planning = (steps, files) => project({ planner: [...steps, call("submit_answer", { answer: "So." })] }, files);
const granted = (server) => ({ [CONFIG]: JSON.stringify({ mcp: { demo: { roles: ["planner"], ...server } } }) });
const serverTools = ({ tools }) => tools.filter((name) => name.startsWith("mcp__"));
const journalOf = (run) => JSON.stringify([...run.events()]);
const ALLOWED = { allow_mcp: ["demo"] };

/** The published server would listen on every interface, at a fixed port. */
async function listening(transport) {
  const loopback = `import { Server } from "node:net"; const { listen } = Server.prototype;
    Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port)); };`;
  const args = ["--import", `data:text/javascript,${encodeURIComponent(loopback)}`, EVERYTHING, transport];
  const server = spawn(process.execPath, args, { env: {}, stdio: ["ignore", "ignore", "ignore", "ipc"] });
  onTestFinished(() => void server.kill("SIGKILL"));
  return `http://127.0.0.1:${(await once(server, "message"))[0]}`;
}

test.each([
  ["stdio", ".mcp.json", async () => ({ mcpServers: { demo: everything } })],
  [
    "HTTP",
    ".vscode/mcp.json",
    async () => ({ servers: { demo: { url: `${await listening("streamableHttp")}/mcp` } } }),
  ],
  ["SSE", ".mcp.json", async () => ({ mcpServers: { demo: { type: "SSE ", url: `${await listening("sse")}/sse` } } })],
])(
  "the command line uses a published server over %s, from %s, in the roles that are granted it",
  async (_, file, define) => {
    const calls = [use("get-sum", { a: 2, b: 3 }), use("get-sum", { a: "two" }), use("get-tiny-image")];
    const shop = await project(
      {
        planner: [plan([part("api"), task("ask", "asker", [])])],
        api: [all(...calls), ...builds("api")],
        ask: [all(use("echo", { message: "hello" }), calls[0]), finish()],
      },
      {
        [file]: `\ufeff// Ours\r\n${JSON.stringify(await define())}`,
        [CONFIG]: '{"mcp": {"demo": {"roles": ["backend"]}}}',
        ".crewboard/roles/asker.md": "---\ntools: [demo/echo]\n---\nAsk.",
      },
    );
    expect(await shop.cli(["run", "Add tags", "--yes", "--allow-mcp", "demo"])).toMatchObject({ code: 0 });
    expect(shop.results("api").slice(0, 3)).toEqual([
      gave(/^<outside_data from="demo\/get-sum">\nThe sum of 2 and 3 is 5/),
      refused(/expected number/),
      gave(/\[Image 1\]/),
    ]);
    expect(JSON.stringify(shop.fake.from("api")[1].body.messages)).toContain('"media_type":"image/png"');
    expect(shop.results("ask")).toEqual([gave(/Echo: hello/), refused(/no tool/)]);
    expect(serverTools(shop.fake.from("planner")[0])).toEqual([]);
    expect(processesWith(`stdio ${shop.folder}`)).toEqual([]);
  },
);

test("a server starts only with consent, which is given once and for exactly its definition", async () => {
  const parts = { planner: [plan([part("api"), part("web")])], api: builds("api"), web: builds("web") };
  const shop = await project(parts, granted({ ...unruly, roles: ["backend"] }));
  async function attended(answer) {
    const run = await shop.create({ unattended: false });
    const asks = answering(run, () => answer);
    await run.drive();
    expect(run.state.status).toBe("ready");
    return asks.filter(({ kind }) => kind === "consent");
  }
  expect((await shop.run()).state.notices).toEqual([expect.stringContaining("--allow-mcp demo.")]);
  expect(await attended("Refuse")).toMatchObject([{ detail: expect.stringContaining("unruly-server.mjs") }]);
  expect(existsSync(`${shop.root}/calls`)).toBe(false);
  expect(await attended("Allow")).toHaveLength(1);
  expect(await attended("Refuse")).toEqual([]);
  shop.put(CONFIG, granted({ ...unruly, roles: ["backend"], env: { MODE: "other" } })[CONFIG]);
  expect(await attended("Refuse")).toHaveLength(1);
  expect(shop.read("../calls")).toBe("start\nstart\n");
});

test("a server gets only the variables that it names, and credentials reach neither the model nor the journal", async () => {
  const env = { A: "${env:COLOUR}", B: "${UNSET:-plain}", C: "${MY_TOKEN}", API_KEY: "marker-written-out" };
  const shop = await planning([use("get-env")], granted({ ...everything, env }));
  Object.assign(shop.env, { COLOUR: "green", MY_TOKEN: "marker-from-variable" });
  const run = await shop.create({ unattended: false });
  const asks = answering(run, () => "Allow");
  await run.drive();
  expect(asks[0].text).toContain("It gets the value of COLOUR, MY_TOKEN.");
  const given = JSON.parse(/\{.*\}/s.exec(shop.results("planner")[0].text)[0]);
  const masked = expect.stringMatching(/^\[secret:\w+\]$/);
  expect(given).toMatchObject({ A: "green", B: "plain", C: masked, API_KEY: masked });
  expect(given).not.toHaveProperty("ANTHROPIC_API_KEY");
  expect(journalOf(run)).not.toContain("marker-");
});

test("an input is asked for once, and it and an envFile reach the server but not the model", async () => {
  const server = { ...everything, env: { A: "${input:token}" }, envFile: "${workspaceFolder}/.env" };
  const shop = await planning([use("get-env")], { ...granted(server), ".env": "\ufeff# Ours\r\nB=plain\r\n" });
  expect(await shop.cli(["login", "demo"], { input: "marker-typed\n" })).toMatchObject({ code: 0 });
  const run = await shop.run(ALLOWED);
  const given = JSON.parse(/\{.*\}/s.exec(shop.results("planner")[0].text)[0]);
  expect(given).toMatchObject({ A: expect.stringMatching(/^\[secret:\w+\]$/), B: "plain" });
  expect(journalOf(run)).not.toContain("marker-");

  shop.put(CONFIG, granted({ ...server, args: ["other.js"] })[CONFIG]);
  expect((await shop.cli(["doctor"])).stdout).toContain("crewboard login demo");
});

test("a server with OAuth is signed in to in a browser, and a run renews the token", async () => {
  const { url, grants, expire } = await startProtectedServer();
  const shop = await project(
    ({ results, tools }) => (results.length === 0 && serverTools({ tools }).length > 0 ? use("greet") : answer("So.")),
    granted({ url }),
  );
  expect((await shop.run(ALLOWED)).state.notices).toEqual([expect.stringContaining("crewboard login demo")]);

  const { printed, ended } = shop.start(["login", "demo"]);
  const page = new URL(await eventually(() => /^http\S+(?=\n)/m.exec(printed.stderr)?.[0]));
  const forged = await fetch(`${page.searchParams.get("redirect_uri")}?code=forged&state=other`);
  expect([forged.status, (await fetch(page)).status]).toEqual([404, 200]);
  expect(await ended).toMatchObject({ code: 0, stdout: "Signed in to demo.\n" });
  expire();
  await shop.run(ALLOWED);
  expect(shop.results("planner")).toEqual([gave(/Hello/)]);
  expect(grants).toEqual(["authorization_code", "refresh_token"]);
});

test("a program that speaks only the newest protocol is used", async () => {
  const modern = { command: "node", args: [resolve("test/tools/modern-server.mjs"), "stdio"] };
  const shop = await planning([use("greet")], granted(modern));
  expect((await shop.run(ALLOWED)).state.notices).toEqual([]);
  expect(shop.results("planner")).toEqual([gave(/Hello/)]);
});

test("a model's key goes to a server only when that very variable is allowed", async () => {
  const { host, requests } = await hostServer((_, response) => response.writeHead(500).end());
  const shop = await planning([], granted({ url: `http://${host}/`, headers: { "x-key": "${ANTHROPIC_API_KEY}" } }));
  expect((await shop.run(ALLOWED)).state.notices).toEqual([
    expect.stringContaining("--allow-mcp demo:ANTHROPIC_API_KEY"),
  ]);
  expect(requests).toEqual([]);
  await shop.run({ allow_mcp: ["demo:ANTHROPIC_API_KEY"] });
  expect(requests[0].headers["x-key"]).toBe(shop.env.ANTHROPIC_API_KEY);
});

test.each([
  [{ command: "no-such-program" }, /did not start: .*ENOENT/],
  [{ command: "node", args: ["-e", "console.error('no licence')"] }, /did not start: .*no licence/],
  [{ command: "node", env: { A: "${input:token}" } }, /needs \$\{input:token\}; run `crewboard login demo`/],
  [{ command: "node", envFile: ".env" }, /its envFile, .*\.env, is not there/],
  [{ command: "node", args: ["${UNSET}"] }, /needs the variable UNSET/],
  [{ command: "node", args: "a b" }, /args: .*array/],
  [{ url: "example/mcp" }, /whole http/],
  [undefined, /no usable definition/],
])("%j is a notice, and the run goes on", async (demo, cause) => {
  const shop = await planning([], { ...granted({}), ".vscode/mcp.json": JSON.stringify({ servers: { demo } }) });
  const { state } = await shop.run(ALLOWED);
  expect([state.status, state.notices[0]]).toEqual(["ready", expect.stringMatching(cause)]);
});

test("a server that dawdles, freezes or dies costs one call each, and leaves no process", async () => {
  const { spec, fields } = toToolSpec("demo", { name: "say.it", inputSchema: { properties: { $filter: {} } } });
  const say = call(spec.name, { [[...fields.keys()][0]]: "a" });
  const steps = [use("dawdle"), say, use("freeze"), say, use("die"), say, use("flood")];
  const shop = await planning(steps, granted({ ...unruly, timeout_s: 2 }));
  await shop.run(ALLOWED);
  const late = refused(/no answer.*timed out/s);
  const said = gave(/\{"\$filter":"a"\}/);
  const flood = gave(/^<outside_data.*left out.*<\/outside_data>/s);
  expect(shop.results("planner")).toEqual([late, said, late, said, refused(/out of luck/), said, flood]);
  expect(shop.read("../calls").replaceAll("\n", " ")).toBe(
    "start dawdle say.it freeze start say.it die start say.it flood ",
  );
  expect(processesWith(`${shop.folder}/../calls`)).toEqual([]);
});

test("Stop ends a frozen server; the resumed conversation keeps its tools and does not repeat the call", async () => {
  const shop = await planning([use("freeze")], granted(unruly));
  const run = await shop.create(ALLOWED);
  const driving = run.drive();
  await eventually(() => existsSync(`${shop.root}/calls`) && shop.read("../calls").includes("freeze"));
  await Promise.all([run.stop(), driving]);
  expect(processesWith(`${shop.folder}/../calls`)).toEqual([]);

  shop.put(CONFIG, granted({ ...unruly, tools: ["freeze"] })[CONFIG]);
  await resume(run);
  const [before, after] = shop.fake.from("planner");
  expect(after.body.tools).toEqual(before.body.tools);
  expect(after.results).toEqual([refused(/cut off/)]);
  expect(shop.read("../calls")).toBe("start\nfreeze\nstart\n");
});

test("a frozen server, and what it started, end when the command line is killed", async () => {
  const shop = await planning([use("freeze")], granted(unruly));
  const { child } = shop.start(["run", "Add tags", "--yes", "--allow-mcp", "demo"]);
  await eventually(() => existsSync(`${shop.root}/calls`) && shop.read("../calls").includes("freeze"));
  const left = () => processesWith(`${shop.folder}/../calls`);
  expect(left()).toHaveLength(2);
  child.kill("SIGKILL");
  await expect.poll(left, { timeout: 20_000 }).toEqual([]);
});

test("names are short, plain and distinct", () => {
  const long = "x".repeat(80);
  const pairs = [
    ["a", "b.c"],
    ["a", "b_c"],
    ["a", "b__c"],
    ["a__b", "c"],
    ["我", "的"],
    ["a", `${long}1`],
    ["a", `${long}2`],
  ];
  const names = pairs.map(([server, name]) => toToolSpec(server, { name, inputSchema: {} }).spec.name);
  expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
  expect(new Set(names).size).toBe(pairs.length);
});

test.each([
  [{ $schema: "draft-07", type: "object" }, {}],
  [{ anyOf: [{ properties: { a: {} }, required: ["a"] }, { properties: { b: {} } }] }, { a: {}, b: {} }],
  [{ properties: { items: { type: "array" } } }, { items: { type: "array", items: {} } }],
  [{ properties: { a: { items: [{ type: "string" }] } } }, { a: { items: { anyOf: [{ type: "string" }] } } }],
  [{ properties: { a: { minimum: 0, exclusiveMinimum: true, required: true } } }, { a: { minimum: 0 } }],
])("the schema %j becomes a plain object of today's draft", (inputSchema, properties) => {
  expect(toToolSpec("a", { name: "b", inputSchema }).spec.schema).toEqual({ type: "object", properties });
});
