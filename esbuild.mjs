import { cpSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import * as esbuild from "esbuild";
import { thirdPartyNotices } from "./scripts/notices.mjs";

const { values: options } = parseArgs({
  options: {
    watch: { type: "boolean" },
    outdir: { type: "string", default: "dist" },
    only: { type: "string", multiple: true },
  },
});
const { outdir } = options;

const common = {
  bundle: true,
  minify: !options.watch,
  sourcemap: options.watch,
  metafile: true,
  outdir,
  logLevel: options.watch ? "info" : "warning",
};

const builds = [
  {
    ...common,
    entryPoints: {
      cli: "src/cli/main.ts",
      index: "src/engine/index.ts",
      extension: "src/editor/extension.ts",
      broker: "src/sandbox/broker/main.ts",
      reaper: "src/sandbox/reaper.ts",
      "page-driver": "src/sandbox/browser/page-driver.ts",
      "probe-driver": "src/sandbox/browser/probe-driver.ts",
    },
    platform: "node",
    target: "node20",
    format: "esm",
    // What `import()` loads is a file of its own, so a run pays only for the providers and tools that it uses.
    splitting: true,
    external: [
      "vscode",
      "@vscode/ripgrep",
      // It has native code, and whoever runs a worker installs it.
      "@temporalio/worker",
      // Puppeteer loads these only to download a browser, or to drive Firefox.
      "@puppeteer/browsers",
      "chromium-bidi",
      "*/bidi/bidi.js",
    ],
    mainFields: ["module", "main"],
    loader: { ".md": "text" },
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  },
  {
    ...common,
    entryPoints: { panel: "src/panel/main.tsx" },
    target: "es2022",
    loader: { ".ttf": "file" },
  },
];

if (!options.only) rmSync(outdir, { recursive: true, force: true });
cpSync(rgPath, join(outdir, "bin", basename(rgPath)));
const javaAgent = "vendor/java-proxy-agent";
cpSync(join("node_modules/@anthropic-ai/sandbox-runtime", javaAgent), join(outdir, javaAgent), {
  recursive: true,
  filter: (file) => !file.endsWith(".ts"),
});

const metafiles = [];
for (const build of builds) {
  const wanted = Object.entries(build.entryPoints).filter(([name]) => options.only?.includes(name) ?? true);
  if (wanted.length === 0) continue;
  const config = { ...build, entryPoints: Object.fromEntries(wanted) };
  if (options.watch) await (await esbuild.context(config)).watch();
  else metafiles.push((await esbuild.build(config)).metafile);
}
writeFileSync(join(outdir, "THIRD-PARTY-NOTICES.txt"), thirdPartyNotices(metafiles));
