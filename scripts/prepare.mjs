// Makes what the npm package holds: the bundles and the API's types. npm runs it to pack, and to install from git.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { main } from "./main.mjs";
import { root, run } from "./programs.mjs";

function declareTypes() {
  run("npm", ["exec", "--no", "--", "tsc", "-p", "scripts/tsconfig.api.json"]);
  // The source leaves extensions out of its imports, and a user's compiler needs them to follow Node's rules.
  const types = join(root, "dist", "types");
  for (const name of readdirSync(types, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
    const path = join(types, name);
    writeFileSync(path, readFileSync(path, "utf8").replace(/(from |import\()"(\.[^"]+)"/g, '$1"$2.js"'));
  }
}

await main(() => {
  run(process.execPath, ["esbuild.mjs"]);
  declareTypes();
});
