import { packExtension, stageExtension } from "../../../scripts/vsix.mjs";
import { buildBundles, buildOnce } from "../../support/build.ts";
import { installVsix } from "./launch.ts";

/** Gives the folder of the unpacked extension. */
export async function buildExtension(): Promise<string> {
  const bundles = await buildBundles();
  return buildOnce("extension", (folder) => stageExtension(folder, { bundles }));
}

/** Packs the extension and installs the package. Gives the editor's folder of extensions. */
export async function installBuild(): Promise<string> {
  const extension = await buildExtension();
  const vsix = await buildOnce("crewboard.vsix", (path) => packExtension(extension, path));
  return buildOnce("installed", (folder) => installVsix(vsix, folder));
}
