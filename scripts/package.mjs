// `npm run package [-- --target TARGET --repository URL]`: crewboard.vsix for this platform, or crewboard-TARGET.vsix.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { root } from "./programs.mjs";
import { packExtension, stageExtension } from "./vsix.mjs";

const TARGETS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"];
const MAX_MEGABYTES = 6;

function pack(name, { target, repository }) {
  const folder = mkdtempSync(join(tmpdir(), "crewboard-package-"));
  try {
    stageExtension(folder, { target, repository });
    packExtension(folder, join(root, name), target);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  const megabytes = statSync(join(root, name)).size / 1e6;
  console.log(`${name}  ${megabytes.toFixed(1)} MB`);
  if (megabytes >= MAX_MEGABYTES) throw new Error(`${name} must stay under ${MAX_MEGABYTES} MB.`);
}

await main(() => {
  const options = { target: { type: "string", multiple: true }, repository: { type: "string" } };
  const { target: asked = [], repository } = parseArgs({ options }).values;
  const targets = asked.includes("all") ? TARGETS : asked;
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown !== undefined) throw new Error(`There is no target "${unknown}". Use all, or ${TARGETS.join(", ")}.`);

  installPackages();
  if (targets.length === 0) pack("crewboard.vsix", { repository });
  for (const target of targets) pack(`crewboard-${target}.vsix`, { target, repository });
});
