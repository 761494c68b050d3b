// Makes what the npm package holds: the bundles and the API's types. npm runs it to pack, and to install from git.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { root, run } from "./programs.mjs";

function declareTypes() {
  run(process.execPath, ["node_modules/@typescript/native/bin/tsc", "-p", "scripts/tsconfig.api.json"]);
  // The source leaves extensions out of its imports, and a user's compiler needs them to follow Node's rules.
  const types = join(root, "dist", "types");
  for (const name of readdirSync(types, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
    const path = join(types, name);
    writeFileSync(path, readFileSync(path, "utf8").replace(/(from |import\()"(\.[^"]+)"/g, '$1"$2.js"'));
  }
}

await main(() => {
  const { npm_config_global, npm_config_install_links } = process.env;
  if (npm_config_global === "true" && basename(root).startsWith("git-clone")) {
    // npm would report success, and leave a link to a clone that it has deleted.
    if (npm_config_install_links !== "true") throw new Error("A global install from git needs `--install-links`.");
    // It also installs none of the build's packages.
    installPackages();
  }
  run(process.execPath, ["esbuild.mjs"]);
  declareTypes();
});
