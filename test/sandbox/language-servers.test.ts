import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { installLanguageServers } from "../../scripts/system-programs.mjs";
import { project } from "../support/project";
import { all, call, edit, finish, write } from "../support/script.mjs";

const PATH = [...installLanguageServers(), process.env.PATH].join(delimiter);
const NATIVE_TYPESCRIPT = `@typescript/typescript-${process.platform}-${process.arch}`;
const NO_CHECKS = { ".crewboard/config.json": '{ "checks": [] }', ".gitignore": "node_modules\n" };

const TYPESCRIPT = {
  files: {
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
    "price.ts": "export function total(count: number) {\n  return count;\n}\n",
    "cart.ts": 'import { total } from "./price";\r\nexport const old: string = 1;\r\nexport const sum = total(2);\r\n',
  },
  change: edit("price.ts", "count: number", "count: string"),
  symbol: { path: "cart.ts", name: "total", line: 3 },
  error: /cart\.ts:3: .*number.*string/,
  places: /Defined at:\nprice\.ts:1: export function total.*Used at:.*cart\.ts:3: export const sum/s,
};

/** In each, an edit breaks a caller in another file, which has had an error of its own all along. */
const CASES = {
  "TypeScript 6": { ...TYPESCRIPT, packages: { typescript: "@typescript/old" } },
  "TypeScript 7": {
    ...TYPESCRIPT,
    packages: {
      typescript: "@typescript/native",
      [NATIVE_TYPESCRIPT]: NATIVE_TYPESCRIPT,
    },
  },
  Python: {
    files: {
      "pyproject.toml": '[project]\nname = "shop"\n',
      "price.py": "def total(count: int):\n    return count\n",
      "cart.py": "from price import total\nold: str = 1\namount = total(2)\n",
    },
    change: edit("price.py", "count: int", "count: str"),
    symbol: { path: "cart.py", name: "total" },
    error: /cart\.py:3: /,
    places: /Defined at:\nprice\.py:1: def total.*Used at:.*cart\.py:3: amount/s,
  },
  Go: {
    files: {
      "go.mod": "module shop\n\ngo 1.19\n",
      "price.go": "package shop\n\nfunc total(count int) bool { return true }\n",
      "cart.go": "package shop\n\nvar Old string = 1\nvar Sum = total(2)\n",
    },
    change: edit("price.go", "count int", "count string"),
    symbol: { path: "cart.go", name: "total" },
    error: /cart\.go:4: cannot use 2/,
    places: /Defined at:\nprice\.go:3: func total.*Used at:\ncart\.go:4: var Sum/s,
  },
  Rust: {
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/price.rs": "pub fn total(_count: i32) {}\n",
      "src/lib.rs": "mod price;\npub fn old() { price::total(true, 1, 2, 3) }\npub fn sum() { price::total(2) }\n",
    },
    change: edit("src/price.rs", "_count: i32", "_count: bool"),
    symbol: { path: "src/lib.rs", name: "price::total", line: 3 },
    error: /src\/lib\.rs:3: expected bool/,
    places: /Defined at:\nsrc\/price\.rs:1: pub fn total.*Used at:.*src\/lib\.rs:3: pub fn sum/s,
  },
};

async function runPlanner(steps, { files, packages = {}, opened = "" }) {
  const shop = await project({ planner: [...steps, finish()] }, { ...NO_CHECKS, ...files });
  shop.env.PATH = PATH;
  shop.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(process.env.HOME, ".rustup");
  for (const [name, source] of Object.entries(packages))
    cpSync(join("node_modules", source), join(shop.folder, "node_modules", name), { recursive: true });
  execFileSync("git", ["init", "-q"], { cwd: shop.folder, env: shop.env });
  const engine = await shop.engine({ folder: join(shop.folder, opened) });
  const run = await engine.create({ request: "Take counts as text" }, { unattended: true });
  await run.drive();
  expect(run.state.status).toBe("ready");
  const requests = shop.fake.from("planner");
  const errors = requests.flatMap(({ news }) => news.split("new errors after your edits:\n").slice(1));
  return { shop, run, requests, errors };
}

// A server does one thing at a time, so however slow it is, the errors have come once find_symbol has answered.
test.each(Object.entries(CASES))("%s: an agent is told only the new error, and finds a symbol", async (_, given) => {
  const { shop, run, errors } = await runPlanner([given.change, call("find_symbol", given.symbol)], given);
  expect(shop.results("planner")[1].text).toMatch(given.places);
  expect(errors).toEqual([expect.stringMatching(given.error)]);
  expect(errors[0].match(/^\S+:\d+: /gm)).toHaveLength(1);
  expect(await run.files()).toEqual([given.change.calls[0].input.path]);
});

test("a running server sees a new folder and a deleted file at once", async () => {
  const settle = call("find_symbol", { path: "cart.ts", name: "sum" });
  const adding = all(
    write("lib/deep/tax.ts", "export const tax = 1;\n"),
    edit("price.ts", "export", 'import { tax } from "./lib/deep/tax";\nexport const rate = tax;\nexport'),
  );
  const steps = [settle, adding, settle, call("delete_file", { path: "lib/deep/tax.ts" }), settle];
  const { errors, requests } = await runPlanner(steps, CASES["TypeScript 6"]);
  expect(requests[3].prompt).not.toContain("new errors");
  expect(errors).toEqual([expect.stringMatching(/^price\.ts:1: Cannot find module/)]);
});

test("in a monorepo's package, the hoisted TypeScript finds what an edit breaks in another package", async () => {
  const { files, change, packages } = CASES["TypeScript 7"];
  const monorepo = {
    "package.json": '{ "workspaces": ["packages/*"] }',
    "tsconfig.json": files["tsconfig.json"],
    "packages/core/package.json": "{}",
    "packages/core/.crewboard/config.json": NO_CHECKS[".crewboard/config.json"],
    "packages/core/price.ts": files["price.ts"],
    "packages/web/cart.ts": files["cart.ts"].replace("./price", "../core/price"),
  };
  const steps = [change, call("find_symbol", { path: "price.ts", name: "total" })];
  const { shop, errors } = await runPlanner(steps, { files: monorepo, packages, opened: "packages/core" });
  expect(errors).toEqual([expect.stringMatching(/^\.\.\/web\/cart\.ts:3: /)]);
  expect(shop.results("planner")[1].text).toContain("../web/cart.ts:3: export const sum");
});

test("a project's own server cannot change the copy, and one that does not start costs the agent nothing", async () => {
  const server = "require('fs').writeFileSync('planted.ts', '');";
  const files = { ...TYPESCRIPT.files, "node_modules/typescript/lib/tsserver.js": server };
  const { shop, run, errors } = await runPlanner([TYPESCRIPT.change, call("find_symbol", TYPESCRIPT.symbol)], {
    files,
  });
  expect(shop.results("planner")[1]).toEqual({ failed: true, text: expect.stringContaining("does not work here") });
  expect([errors, await run.files()]).toEqual([[], ["price.ts"]]);
});
