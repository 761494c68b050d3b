import { packExtension, stageExtension } from "../../../scripts/vsix.mjs";
import { buildBundles, buildOnce } from "../../support/build.ts";

/** Gives the folder of the unpacked extension. */
export async function buildExtension(): Promise<string> {
  const bundles = await buildBundles();
  return buildOnce("extension", (folder) => stageExtension(folder, { bundles }));
}

export async function buildVsix(): Promise<string> {
  const extension = await buildExtension();
  return buildOnce("crewboard.vsix", (vsix) => packExtension(extension, vsix));
}
