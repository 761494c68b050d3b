import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildExtension } from "./support/build.ts";
import { runInHost } from "./support/in-host.ts";

test("the in-host suite", async () => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "in-host-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  // Only a vendor that a manifest names may offer models, so the suite's copy of the extension names its own.
  const developmentPath = join(root, "extension");
  cpSync(await buildExtension(), developmentPath, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(developmentPath, "package.json"), "utf8"));
  manifest.contributes.languageModelChatProviders = ["fake", "claude-code"].map((vendor) => ({
    vendor,
    displayName: vendor,
  }));
  writeFileSync(join(developmentPath, "package.json"), JSON.stringify(manifest));
  const folder = mkdtempSync(join(root, "project-"));

  await runInHost("test/editor/in-host/suite.ts", {
    folder,
    developmentPath,
    settings: { "crewboard.provider": "vscode" },
  });
  expect(readFileSync(join(folder, "greeting.txt"), "utf16le")).toBe("\ufeffmine\r\none\r\ntwo\r\nhé\r\n");
}, 300_000);
