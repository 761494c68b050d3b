import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { buildBundles } from "../support/build";

test("a run and its apply survive kills at random moments", async () => {
  const args = ["scripts/soak.mjs", "--kills", "6", "--seed", "5", "--dist", await buildBundles()];
  const tally = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  expect(tally).toMatchObject({ lost_steps: 0, differing_files: 0, stray_processes: 0 });
  expect(tally.kills_in_run + tally.kills_in_apply).toBe(6);
}, 900_000);
