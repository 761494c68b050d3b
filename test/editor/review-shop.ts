import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { all, approve, call, finding, finish, plan, shell, task, write } from "../support/script.mjs";

// A small project, and a scripted proposal for it with every kind of change.

const lines = (...texts: string[]) => `${texts.join("\n")}\n`;

const remarks = (topic: string) => Array.from({ length: 4 }, (_, n) => `// Remark ${n + 1} on the ${topic}.`);

/** The cart with some of its three changes, which lie too far apart to be one. */
export function cart(...changes: ("field" | "total" | "label")[]) {
  return lines(
    // A formatter would mend the first line, and trimming the second.
    'import {tax}   from "./tax";',
    "// Prices are in cents.  ",
    "",
    "export interface Item {",
    "  name: string;",
    "  price: number;",
    ...(changes.includes("field") ? ["  quantity: number;"] : []),
    "}",
    "",
    ...remarks("total"),
    "export function total(items: Item[]): number {",
    "  let sum = 0;",
    "  for (const item of items) {",
    ...(changes.includes("total")
      ? ["    if (item.quantity < 0) throw new RangeError(item.name);", "    sum += item.price * item.quantity;"]
      : ["    sum += item.price;"]),
    "  }",
    "  return sum + tax(sum);",
    "}",
    "",
    ...remarks("label"),
    "/** One line of the receipt. */",
    "export function label(item: Item): string {",
    changes.includes("label") ? '  return item.quantity + " x " + item.name;' : "  return item.name;",
    "}",
  );
}

export const BEFORE = {
  "api/cart.ts": cart(),
  "api/limits.json": '{\r\n  "items": 50\r\n}\r\n',
  "web/legacy.js": lines("export function oldTotal() {", "  return 0;", "}"),
  "web/style.css": lines(".cart {", "  display: grid;", "  gap: 8px;", "}"),
};

export const AFTER = {
  "api/cart.ts": cart("field", "total", "label"),
  "api/limits.json": '{\r\n  "items": 99\r\n}\r\n',
  "db/migrations/002_quantity.sql": lines("ALTER TABLE items ADD COLUMN quantity INTEGER;", "DROP TABLE counts;"),
  "web/cart.css": BEFORE["web/style.css"],
  "web/plus.bin": "\0\x01\x02",
};

export const FIX = { old_text: "item.quantity < 0", new_text: "item.quantity < 1" };
const FINDING = finding(
  "api/cart.ts",
  "A `quantity` of zero gets through. See [this](command:crewboard.acceptAll) or https://example.com/zero.",
  { severity: "suggestion", line: 17, fix: FIX },
);

const TASKS = [
  task("api", "backend", ["api/**"], { title: "Count quantities in the cart" }),
  task("db", "database", ["db/**"], { title: "Store each item's quantity" }),
  task("web", "frontend", ["web/**"], { title: "Show a quantity picker" }),
];

export const PARTS = {
  planner: [plan(TASKS, { checks: ["grep -q Item api/cart.ts"] })],
  api: [all(write("api/cart.ts", AFTER["api/cart.ts"]), write("api/limits.json", '{\n  "items": 99\n}\n'), finish())],
  db: [all(write("db/migrations/002_quantity.sql", AFTER["db/migrations/002_quantity.sql"]), finish())],
  web: [
    all(
      call("delete_file", { path: "web/legacy.js" }),
      call("move_file", { from: "web/style.css", to: "web/cart.css" }),
      shell("printf '\\000\\001\\002' > web/plus.bin"),
      finish(),
    ),
  ],
  reviewer: [approve(FINDING)],
};

export function createShop() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "shop-")));
  const put = (path: string, text: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  const read = (path: string) =>
    existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : undefined;
  for (const [path, text] of Object.entries(BEFORE)) put(path, text);
  const link = `${folder}-link`;
  symlinkSync(folder, link, "junction");
  return {
    folder,
    /** Another way to the folder, as `/tmp` is on macOS. */
    link,
    put,
    read,
    /** What is on disk of the files before and after. */
    files: () => Object.fromEntries(Object.keys({ ...BEFORE, ...AFTER }).map((path) => [path, read(path)])),
    remove() {
      for (const path of [link, folder]) rmSync(path, { recursive: true, force: true });
    },
  };
}
