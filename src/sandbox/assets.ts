import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of the bundles, which are all side by side. */
export const ASSETS = dirname(fileURLToPath(import.meta.url));
