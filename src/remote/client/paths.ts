import { sep } from "node:path";
import { DRIVERS, formatDriver } from "../../sandbox/browser/driver-command";
import { quote } from "../../sandbox/shell";
import type { Output, TempEntry } from "../protocol";

/** The engine writes commands and reads reports with the paths of the user's copy. The worker's copy has others. */
export interface PathTranslator {
  toWorker(text: string): string;
  /** For output from which the engine reads the names of tests. */
  fromWorker(text: string): string;
  entryToWorker(entry: TempEntry): TempEntry;
  entryFromWorker(entry: TempEntry): TempEntry;
}

const JSON_FILE = /\.(jsonl?|list)$/;

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const inQuotes = (text: string): string => quote(text).slice(1, -1);
const escapePattern = (text: string): string => text.replace(/[^\w/]/g, "\\$&");

/** A worker's own paths have no character that needs escaping, so one spelling serves wherever these stood. */
function replaceFolder(text: string, local: string, remote: string): string {
  const plain = [local, local.replaceAll(sep, "/"), inJson(local)];
  const spellings = [...new Set([...plain, ...plain.map(inQuotes)])].map(escapePattern);
  const rest = sep === "/" ? "" : String.raw`(?:\\{1,2}[\w.-]+)*`;
  const pattern = new RegExp(`(?:${spellings.join("|")})(${rest})`, "g");
  return text.replace(pattern, (_, below: string) => remote + below.replace(/\\+/g, "/"));
}

function translateEntry({ path, content }: TempEntry, translate: (text: string) => string): TempEntry {
  if (!content || !JSON_FILE.test(path)) return { path, content };
  return { path, content: Buffer.from(translate(Buffer.from(content).toString())) };
}

export function createPathTranslator(
  local: { root: string; temp: string },
  remote: Output<"checkOut">,
): PathTranslator {
  function toWorker(text: string): string {
    let translated = text;
    for (const name of DRIVERS)
      translated = translated.replaceAll(formatDriver(name), () => remote.drivers[name] ?? "");
    return replaceFolder(replaceFolder(translated, local.root, remote.root), local.temp, remote.temp);
  }
  const replaceRoot = (text: string, root: string): string => text.replaceAll(`${remote.root}/`, () => `${root}/`);
  return {
    toWorker,
    fromWorker: (text) => replaceRoot(text, local.root),
    entryToWorker: (entry) => translateEntry(entry, toWorker),
    entryFromWorker: (entry) => translateEntry(entry, (text) => replaceRoot(text, inJson(local.root))),
  };
}
