import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { moveEarlierHome, resolveHome } from "../../src/engine/setup/home";

function macWith(...files: string[]) {
  const HOME = fs.mkdtempSync(join(tmpdir(), "mac-"));
  onTestFinished(() => fs.rmSync(HOME, { recursive: true }));
  for (const file of files) {
    fs.mkdirSync(join(HOME, file, ".."), { recursive: true });
    fs.writeFileSync(join(HOME, file), file);
  }
  return { HOME };
}

const EARLIER = "Library/Application Support/crewboard/settings.json";
const readSettings = (env) => fs.readFileSync(join(resolveHome(env, "darwin"), "settings.json"), "utf8");

test("on macOS, what the release stored moves to a path with no space, and its old path still leads there", () => {
  const env = macWith(EARLIER);
  expect(readSettings(env)).toBe(EARLIER);
  for (const _ of ["first", "again"]) moveEarlierHome(env, "darwin");
  expect(resolveHome(env, "darwin")).toBe(join(env.HOME, ".crewboard"));
  expect([readSettings(env), fs.readFileSync(join(env.HOME, EARLIER), "utf8")]).toEqual([EARLIER, EARLIER]);
});

test("nothing is moved over a folder that is there already", () => {
  const env = macWith(EARLIER, ".crewboard/config.json");
  moveEarlierHome(env, "darwin");
  expect([readSettings(env), fs.readdirSync(join(env.HOME, ".crewboard"))]).toEqual([EARLIER, ["config.json"]]);
});
