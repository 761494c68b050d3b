import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fitBinaries, thisPlatform } from "./binaries.mjs";
import { root, run } from "./programs.mjs";

/** An extension's page shows a picture, and follows a link, only if it is on the web. */
function withoutLocalLinks(markdown) {
  return markdown
    .split(/\r?\n\r?\n/)
    .filter((paragraph) => !/!\[.*?\]\((?!https:)|this page's pictures/.test(paragraph))
    .join("\n\n")
    .replace(/\[([^[\]]+)\]\((?!https?:|#)([^)#]+)[^)]*\)/g, "$1 (`$2`)");
}

/**
 * Builds the extension into `folder`, which an editor can then load as it is. `bundles` is a build to reuse.
 * `repository` is the project's address on GitHub or GitLab, to which vsce points the pages' pictures and links.
 */
export function stageExtension(folder, { target = thisPlatform, bundles, repository } = {}) {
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
  if (repository) manifest.repository = { type: "git", url: repository };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  if (manifest.repository) return;
  for (const page of ["README.md", "CHANGELOG.md"].map((name) => join(folder, name)))
    writeFileSync(page, withoutLocalLinks(readFileSync(page, "utf8")));
}

export function packExtension(folder, vsix, target = thisPlatform) {
  const vsce = join(root, "node_modules/@vscode/vsce/vsce");
  const flags = ["--no-dependencies", "--allow-missing-repository"];
  run(process.execPath, [vsce, "package", ...flags, "--target", target, "--out", vsix], { cwd: folder, stdio: "pipe" });
}
