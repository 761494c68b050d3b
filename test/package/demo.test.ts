import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/programs.mjs";
import { node, workshop } from "./support.ts";

const { folder, env } = workshop();

test("with no key, the demo plays its recording to ready and leaves an app with tags whose tests pass", async () => {
  const temporary = { TMPDIR: folder("tmp"), TEMP: folder("tmp") };
  const demo = await node(["scripts/start.mjs", "--terminal", "--no-pauses"], {
    cwd: root,
    env: { ...env, ...temporary },
  });
  expect(demo.exit, demo.stdout + demo.stderr).toBe(0);
  expect(demo.stdout).toContain("this is a replay");
  expect(demo.stdout).toMatch(/estimated at ~\$0\.\d\d.*\nProven\. 4 probes and \d+ tests/);
  expect(demo.stdout).toContain("Screenshots, before and after");

  const [, project] = /run `npm start` in (.+)/.exec(demo.stdout);
  expect(readdirSync(join(project, "db", "migrations")).at(-1)).toMatch(/^003.*tag/);
  expect((await node(["--test"], { cwd: project, env })).exit).toBe(0);
}, 900_000);
