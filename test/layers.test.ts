import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const LAYERS =
  "run text disk network models workspace proposal sandbox recipe reports language store agent remote tools board roles team engine acp cli editor panel";

test("lint refuses every import that breaks the layers, and no other of these", () => {
  const layers = LAYERS.split(" ");
  expect(fs.readdirSync("src").filter((name) => !name.includes("."))).toEqual(layers.toSorted());
  const refused = [
    ...layers.flatMap((from, at) => layers.slice(at + 1).map((to) => [from, `../${to}/x`])),
    ...layers.filter((from) => from !== "editor").map((from) => [from, "vscode"]),
    ...["run", "text", "panel"].flatMap((from) => ["node:fs", "node:fs/promises"].map((to) => [from, to])),
    ...["acp", "cli", "editor"].flatMap((from) => ["store", "models", "engine/runs"].map((to) => [from, `../${to}/x`])),
    ["team/tools", "../../engine/x"],
    ["panel", "../engine/x"],
    ["editor", "../cli/x"],
    ["agent", "../workspace/x"],
    ["unlisted", "../run/x"],
  ];
  const allowed = [
    ...layers.slice(1).map((from) => [from, "../run/x"]),
    ["editor", "vscode"],
    ["cli", "../engine/x"],
    ["team", "./tools/x"],
  ];

  const folder = fs.mkdtempSync(join(tmpdir(), "crewboard-layers-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const write = (path, text) => {
    const file = join(folder, "src", path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  };
  for (const layer of [...layers, "engine/runs", "team/tools"]) write(`${layer}/x.ts`, "export type X = 1;\n");
  const cases = [...refused, ...allowed];
  for (const [at, [from, to]] of cases.entries()) write(`${from}/case-${at}.ts`, `import type { X } from "${to}";\n`);

  const program = resolve("node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
  const args = [program, "--config", resolve(".dependency-cruiser.mjs"), "src"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: folder });
  expect(status).not.toBe(0);
  expect(cases.filter((_, at) => stdout.includes(`case-${at}.ts`))).toEqual(refused);
});
