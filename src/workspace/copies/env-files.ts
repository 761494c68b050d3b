import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { entryAt, hasRealParents } from "../paths";
import { type Checkout, listFiles } from "./checkout";
import { atEntry } from "./open-folder";
import { readSlotState, updateState } from "./pool";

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

/** Puts committed files in, once, in place of any that was made from an example. */
export async function shareEnvFiles(checkout: Checkout, owner: string, files: [string, Buffer][]): Promise<void> {
  for (const [path, content] of files) {
    const { shared = [], envFiles = [] } = readSlotState(checkout);
    const isBlocked = !hasRealParents(checkout.root, path) || entryAt(join(checkout.root, path))?.isDirectory();
    if (shared.includes(path) || isBlocked) continue;
    await atEntry(checkout.root, path, (address) => writeWhole(address, content, { mode: 0o600 }));
    await updateState(checkout, owner, { shared: [...shared, path], envFiles: [...new Set([...envFiles, path])] });
  }
}
