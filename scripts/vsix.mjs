import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fitBinaries, thisPlatform } from "./binaries.mjs";
import { root, run } from "./programs.mjs";

/** Builds the extension into `folder`, which an editor can then load as it is. `bundles` is a build to reuse. */
export function stageExtension(folder, { target = thisPlatform, bundles } = {}) {
  const dist = join(folder, "dist");
  if (bundles) cpSync(bundles, dist, { recursive: true });
  else run(process.execPath, ["esbuild.mjs", "--outdir", dist]);
  fitBinaries(dist, target);
  for (const path of [".vscodeignore", "README.md", "CHANGELOG.md", "LICENSE", "media", "examples"]) {
    if (!existsSync(join(root, path))) continue;
    cpSync(join(root, path), join(folder, path), {
      recursive: true,
      filter: (source) => basename(source) !== "node_modules",
    });
  }
  // Everything is bundled, and vsce refuses a manifest that has npm's `files` beside a .vscodeignore.
  const { files, scripts, dependencies, devDependencies, bin, exports, ...manifest } = JSON.parse(
    readFileSync(join(root, "package.json"), "utf8"),
  );
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
}

export function packExtension(folder, vsix, target = thisPlatform) {
  const vsce = join(root, "node_modules/@vscode/vsce/vsce");
  const flags = ["--no-dependencies", "--allow-missing-repository", "--no-rewrite-relative-links"];
  run(process.execPath, [vsce, "package", ...flags, "--target", target, "--out", vsix], { cwd: folder, stdio: "pipe" });
}
