import { existsSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { packExtension, stageExtension } from "../../../scripts/vsix.mjs";

/** The unpacked extension, built by the first test file that needs it. */
export function builtExtension(): string {
  const folder = join(inject("buildFolder"), "extension");
  if (!existsSync(join(folder, "package.json"))) stageExtension(folder);
  return folder;
}

export function builtVsix(): string {
  const vsix = join(inject("buildFolder"), "crewboard.vsix");
  if (!existsSync(vsix)) packExtension(builtExtension(), vsix);
  return vsix;
}
