import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const LAYERS =
  "run text disk models workspace proposal sandbox store agent tools board roles team engine cli editor panel";

test("lint refuses every import that goes down the layers, and no other of these", () => {
  const layers = LAYERS.split(" ");
  expect(fs.readdirSync("src").filter((name) => !name.includes("."))).toEqual(layers.toSorted());
  const refused = [
    ...layers.flatMap((from, at) => layers.slice(at + 1).map((to) => [from, `../${to}/x`])),
    ...layers.filter((from) => from !== "editor").map((from) => [from, "vscode"]),
    ...["run", "text", "panel"].flatMap((from) => ["node:fs", "node:fs/promises"].map((to) => [from, to])),
    ["team/tools", "../../engine/x"],
    ["panel", "../engine/x"],
    ["agent", "../workspace/x"],
  ];
  const allowed = [...layers.slice(1).map((from) => [from, "../run/x"]), ["editor", "vscode"], ["team", "./tools/x"]];

  const folder = fs.mkdtempSync(join(tmpdir(), "crewboard-layers-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.copyFileSync("biome.json", join(folder, "biome.json"));
  const cases = [...refused, ...allowed];
  for (const [at, [from, to]] of cases.entries()) {
    const file = join(folder, "src", from, `case-${at}.ts`);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, `import { x } from "${to}";\nexport const y = x;\n`);
  }
  const flags = [
    "--vcs-enabled=false",
    "--only=style/noRestrictedImports",
    "--reporter=github",
    "--max-diagnostics=none",
  ];
  const biome = resolve("node_modules/@biomejs/biome/bin/biome");
  const { status, stdout } = spawnSync(process.execPath, [biome, "lint", ...flags, "src"], { cwd: folder });
  expect(status).toBe(1);
  expect(cases.filter((_, at) => stdout.includes(`case-${at}.ts`))).toEqual(refused);
});
