// What takes seconds to build is built once for a whole test run, by the first file that needs it.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { run } from "../../scripts/programs.mjs";
import { withLock } from "../../src/disk/lock";

const folder = inject("buildFolder");

/** Where `buildBundles` puts them. Other files use them at the same time, so a test changes only a copy. */
export const DIST = join(folder, "dist");

/** Has `build` write the file or folder `name`, unless that has been done, and gives its path. */
export async function buildOnce(name: string, build: (path: string) => unknown): Promise<string> {
  const path = join(folder, name);
  const done = `${path}.done`;
  await withLock(folder, async () => {
    if (existsSync(done)) return;
    await build(path);
    writeFileSync(done, "");
  });
  return path;
}

export const buildBundles = () => buildOnce("dist", (dist) => run(process.execPath, ["esbuild.mjs", "--outdir", dist]));
