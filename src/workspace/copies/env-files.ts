import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { entryAt } from "../paths";
import { type Checkout, listFiles } from "./checkout";

/** In the order of preference. */
const EXAMPLES = [".env.example", ".env.sample", ".env.template"];

/** The example that each `.env` is made from, by that file's path. There is none for a file that the user shares. */
export async function findEnvExamples(checkout: Checkout, shared: readonly string[]): Promise<Map<string, string>> {
  const files = await listFiles(checkout);
  const examples = new Map<string, string>();
  for (const name of EXAMPLES) {
    for (const example of files.filter((file) => posix.basename(file) === name)) {
      const path = posix.join(posix.dirname(example), ".env");
      // A link could lead to the user's real file, and a folder of this name is a virtual environment.
      const isUsable =
        entryAt(join(checkout.root, example))?.isFile() && !entryAt(join(checkout.root, path))?.isDirectory();
      if (isUsable && !shared.includes(path) && !examples.has(path)) examples.set(path, example);
    }
  }
  return examples;
}

export async function writeEnvFiles({ root }: Checkout, examples: ReadonlyMap<string, string>): Promise<void> {
  for (const [path, example] of examples) {
    // A shell that sources the file would take a byte order mark or a carriage return as part of a line.
    const text = new TextDecoder().decode(await readFile(join(root, example))).replaceAll("\r\n", "\n");
    await writeWhole(join(root, path), text);
  }
}
