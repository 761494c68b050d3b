import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openConsents } from "../../src/store/consents";
import { createConsentCard } from "../../src/team/policy/consent-card";
import { answering, project } from "../support/project";
import { all, finish, write } from "../support/script.mjs";

const CHANGE = { planner: () => all(write("a.txt", "a\n"), finish()) };

async function startServer() {
  const server = createServer((_request, response) => response.end("ok"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, fetching: `curl -fsS --noproxy '' http://${host}/` };
}

async function runAttended(shop, answer) {
  const run = await shop.create({ unattended: false });
  const asks = answering(run, () => answer);
  await run.drive();
  expect([run.state.status, await run.files()]).toEqual(["ready", ["a.txt"]]);
  return asks;
}

test("one question covers a host and a committed .env, which commands get as committed, and it is asked once", async () => {
  const { host, fetching } = await startServer();
  const checks = [`test "$(cat .env)" = MODE=committed && test ! -e api/.env && ${fetching}`];
  const config = JSON.stringify({ hosts: [host], checks });
  const shop = await project(CHANGE, { ".crewboard/config.json": config, ".env": "MODE=committed\n", "api/a": "" });
  const git = (args) => execFileSync("git", args.split(" "), { cwd: shop.folder, env: shop.env });
  for (const args of ["init -q", "add -A", "-c user.name=Tester -c user.email=tester@example.com commit -qm First"])
    git(args);
  shop.put(".env", "MODE=mine\n");
  shop.put("api/.env", "MODE=uncommitted\n");
  git("add -A");

  const asks = await runAttended(shop, "Allow");
  expect(asks.map(({ detail }) => detail.match(/^ {4}.*/gm))).toEqual([["    .env", `    ${host}`]]);
  expect(await runAttended(shop, "Refuse")).toEqual([]);
});

test("a check that lacks a host asks for it and runs again, and the project can keep the host", async () => {
  const { host, fetching } = await startServer();
  const shop = await project(CHANGE, { ".crewboard/config.json": JSON.stringify({ checks: [fetching] }) });
  expect(await runAttended(shop, "Always allow in this project")).toMatchObject([
    { text: expect.stringContaining(host) },
  ]);
  expect(await runAttended(shop, "Refuse")).toEqual([]);
});

function makeConsentsFile() {
  const folder = mkdtempSync(join(tmpdir(), "crewboard-consents-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "consents.jsonl");
}

const WANTS = [
  { text: "Hosts.", detail: "example.com", flags: ["--allow-host example.com"] },
  { text: "A server.", detail: "demo", flags: ["--allow-mcp demo"], isServer: true },
];

/** Needs each want in turn, in a run whose user gives this answer. */
async function needAll(file, answer) {
  const state = { settings: {}, asks: [], notices: [], tasks: [] };
  const record = ({ ask, text }) => (ask ? state.asks.push({ ...ask, answer }) : state.notices.push(text));
  const card = createConsentCard({ state, record }, openConsents(file));
  card.add(() => WANTS);
  const allowed = [];
  for (const want of WANTS) allowed.push(await card.isAllowed(want, { agent: "api", key: "", until: async () => {} }));
  return { allowed, questions: state.asks.length, notices: state.notices };
}

test.each([
  ["Allow", [true, true], [true, true]],
  ["Allow all but the MCP servers", [true, false], [true, false]],
  ["Refuse, and do not ask again", [false, false], [false, false]],
  ["Refuse", [false, false], [true, true]],
])("the answer %s settles every want, and only a plain refusal is forgotten", async (answer, now, later) => {
  const file = makeConsentsFile();
  expect(await needAll(file, answer)).toMatchObject({ allowed: now, questions: 1 });
  const second = await needAll(file, "Allow");
  expect(second).toMatchObject({ allowed: later, questions: answer === "Refuse" ? 1 : 0 });
  expect(second.notices.join().includes("--allow-mcp demo")).toBe(!later[1]);
});

test("stored consents survive an editor's line endings, and a torn line grants nothing", () => {
  const file = makeConsentsFile();
  writeFileSync(file, '\ufeff"host a.example"\r\n"path /ho');
  const consents = openConsents(file);
  consents.add("host b.example");
  expect([consents.list("host"), consents.list("path")]).toEqual([["a.example", "b.example"], []]);
});
