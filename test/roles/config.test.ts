import { chmodSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { ProjectConfig } from "../../src/run/schema/config";
import { Settings } from "../../src/run/schema/settings";
import { answering, builds, gave, ONE_TASK, part, project, refused } from "../support/project";
import { finish, plan, shell, task, write } from "../support/script.mjs";

const CONFIG = ".crewboard/config.json";
const trying = (command) => ({ planner: [plan([part("api")])], api: [shell(command), ...builds("api")] });

test("the schema for editors is the config's own; `npx vitest run test/roles/config -u` writes it again", async () => {
  const schema = z.toJSONSchema(ProjectConfig, { io: "input", target: "draft-7" });
  const whole = { title: "Crewboard project config", allowComments: true, allowTrailingCommas: true, ...schema };
  await expect(`${JSON.stringify(whole, null, 2)}\n`).toMatchFileSnapshot("../../media/config.schema.json");
});

test("the manual names every key of the config and every setting", () => {
  const manual = readFileSync("docs/configuration.md", "utf8");
  const server = ProjectConfig.shape.mcp.unwrap().valueType.shape;
  const keys = Object.keys({ ...ProjectConfig.shape, ...server, ...Settings.shape });
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

test.each([
  ['{\n"checks": ["a"\n"b"]}', /line 3: comma expected/],
  ['{"check": ["npm test"]}', /"check"/],
  ['{"base_url": "http://127.0.0.1:1"}', /"base_url"/],
  ['{"hosts": ["https://example.com"]}', /hosts\.0: write a host as/],
  ['{"services": ["oracle"]}', /services\.0: .*"postgres"/],
  ['{"env": {"A B": "1"}}', /env\.A B: a variable's name/],
  ['{"protected": ["../x"]}', /must be relative/],
  ['{"mcp": {"docs": {"role": "backend"}}}', /mcp\.docs: .*"role"/],
])("%s stops a run before its first request", async (text, cause) => {
  const shop = await project(ONE_TASK, { [CONFIG]: text });
  await expect(shop.create()).rejects.toThrow(cause);
  expect(shop.fake.requests).toEqual([]);
});

test("the database agent runs its migration on a throwaway PostgreSQL, and so do the checks", async () => {
  const migrate = "psql -v ON_ERROR_STOP=1 -qf db/1.sql";
  const check = `${migrate} && test "$(psql "$DATABASE_URL" -Atc 'select count(*) from tags')" = "$EXPECTED"`;
  const shop = await project(
    {
      planner: [plan([task("db", "database", ["db/**"])])],
      db: [
        write("db/1.sql", "create table tags (name text);\ninsert into tags values ('first');\n"),
        shell(`${migrate} && psql -Atc "insert into tags values ('second')" -c 'select count(*) from tags'`),
        shell("psql -Atc 'select * from tags'"),
        finish(),
      ],
    },
    {
      ".env": "DATABASE_URL=postgresql://real:real-password@127.0.0.1:1/real\n",
      [CONFIG]: `\ufeff// For tests\r\n${JSON.stringify({ services: ["Postgres"], env: { EXPECTED: 1 }, checks: [check] })}`,
    },
  );
  const run = await shop.run();
  expect(shop.fake.from("db")[0].system).toMatch(/its own empty postgres.*DATABASE_URL/);
  expect(shop.results("db").slice(1)).toEqual([gave(/^2\n\[Exit code 0/m), gave(/^first\nsecond$/m)]);
  expect(run.state.checkRuns.at(-1).results).toMatchObject([{ command: check, outcome: "passed" }]);
  expect(run.state.status).toBe("ready");
});

test("unix_sockets is still accepted, and asks nothing", async () => {
  const listen = `node -e 'net.createServer().listen("/tmp/s", () => process.exit(console.log("listen" + "ing")))'`;
  const shop = await project(trying(listen), { [CONFIG]: '{"unix_sockets": true}' });
  const run = await shop.create({ unattended: false });
  const asks = answering(run, () => "Refuse");
  await run.drive();
  expect(asks.map(({ kind }) => kind)).toEqual(["plan"]);
  expect(shop.results("api")[0]).toEqual(gave(/listening/));
});

test.each([
  ["Allow", gave(/from the config/)],
  ["Refuse", refused(/variables and services were not allowed/)],
])("with no sandbox, the config's variables are shown before they come with a command: %s", async (answer, result) => {
  const shop = await project(trying("echo $GREETING"), { [CONFIG]: '{"env": {"GREETING": "from the config"}}' });
  shop.put("../bin/bwrap", "#!/bin/sh\nexit 1\n");
  chmodSync(`${shop.root}/bin/bwrap`, 0o755);
  shop.env.PATH = `${shop.root}/bin:${shop.env.PATH}`;
  const run = await shop.create({ unattended: false });
  const asks = answering(run, ({ kind }) => (kind === "command" ? "Allow once" : answer));
  await run.drive();
  expect(asks.find(({ kind }) => kind === "consent").detail).toContain("from the config");
  expect(shop.results("api")[0]).toEqual(result);
});
