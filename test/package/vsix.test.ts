import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listFiles, PackageManager } from "@vscode/vsce";
import { expect, test } from "vitest";
import { root, run } from "../../scripts/programs.mjs";
import { stageExtension } from "../../scripts/vsix.mjs";
import { buildBundles } from "../support/build";
import { workshop } from "./support.ts";

const { folder } = workshop();

test.for([
  ["linux-arm64", ["dist/bin/rg"], "\x7fELF"],
  ["win32-x64", ["dist/bin/rg.exe"], "MZ"],
])("the extension for %s has its own programs, its notices and the demo", async ([target, programs, magic]) => {
  const cwd = folder(target);
  stageExtension(cwd, { target, bundles: await buildBundles() });
  const files = await listFiles({ cwd, packageManager: PackageManager.None });

  expect(files.filter((path) => path.startsWith("dist/bin/")).sort()).toEqual(programs);
  expect(readFileSync(join(cwd, programs[0]), "latin1").slice(0, magic.length)).toBe(magic);
  expect(files).toEqual(expect.arrayContaining(["examples/notes/.gitignore", "examples/notes.replay.jsonl"]));
  expect(files.filter((path) => path.includes("node_modules"))).toEqual([]);
  const notices = readFileSync(join(cwd, "dist", "THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["@anthropic-ai/sdk", "@vscode/ripgrep", "preact"]) expect(notices).toContain(`\n${name} `);
});

test("with no repository, the extension's page has no picture or link that would be broken", () => {
  const cwd = folder("page");
  stageExtension(cwd, { bundles: folder("no bundles") });
  const page = readFileSync(join(cwd, "README.md"), "utf8");
  expect(page).not.toMatch(/\]\((?!https:)|pictures/);
  expect(page).toContain("Getting started (`docs/getting-started.md`) follows one request");
});

test("with a repository, the page keeps them for vsce to point there", () => {
  const cwd = folder("linked");
  const url = "https://github.com/example/example";
  stageExtension(cwd, { bundles: folder("none"), repository: url });
  expect(readFileSync(join(cwd, "README.md"), "utf8")).toBe(readFileSync(join(root, "README.md"), "utf8"));
  expect(JSON.parse(readFileSync(join(cwd, "package.json"), "utf8")).repository).toMatchObject({ url });
});

test("no lockfile names a registry, so each installs from whichever the user has", () => {
  const locks = run("git", ["ls-files", "*package-lock.json"], { stdio: "pipe" }).trim().split("\n");
  expect(locks.filter((path) => readFileSync(join(root, path), "utf8").includes('"resolved"'))).toEqual([]);
  expect(locks).toContain("package-lock.json");
});
