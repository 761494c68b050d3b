import { join } from "node:path";
import { SHORTEST_SECRET } from "../../text/masks";
import { readSmallFile } from "../guard/secrets";
import { grep, type Ripgrep } from "../search/ripgrep";
import { findLeftOut } from "../source/left-out";
import { unsavedFiles } from "../source/unsaved";
import type { UserFolder } from "../source/user-folder";
import type { Buffers, Match } from "../workspace";
import { forEachYielding } from "../yielding";
import { mayBeBareValue } from "./collections";
import { getFileKind, isSecretsFile } from "./file-kinds";
import type { Masker } from "./masker";
import { SECRET_WORDS } from "./names";
import { credentialsIn } from "./secret-files";
import { isPlainWords, type Secret } from "./values";

// A command can print any part of any file, with nothing around it to show that it is secret. So the project is
// searched for its secrets once, before any command runs.

export interface ScanContext {
  userFolder: UserFolder;
  ripgrep: Ripgrep;
  buffers: Buffers | undefined;
}

/** Ripgrep picks the files that are worth reading. */
const KEY_OR_ADDRESS = String.raw`PRIVATE KEY|Private-Lines|\bA[KS]IA\w{16}|IDENTIFIED\s|://[^\s/:]*:[^\s/]+@`;
const IN_CODE = String.raw`(env|config\(|getProperty|\$\{).{0,80}(${SECRET_WORDS})\W|PASSWORD\s+[EN]?'|Authorization: |(${SECRET_WORDS}): ?&?\w*str(ing)? ?=`;
const IN_SETTINGS = `(?i-u)${KEY_OR_ADDRESS}|${SECRET_WORDS}`;
const IN_SOURCE = String.raw`(?i-u)${KEY_OR_ADDRESS}|${IN_CODE}|(${SECRET_WORDS})(["'\]]*\s*[:=,>]+\s*["'](\w+ )?|=)[^\s"']*\d`;
/** These keep a pattern within its limit. */
const WORDS_A_SEARCH = 100;
const SEARCHED_CHARACTERS = 32;
const MOST_LINES = 10_000;

function search(ripgrep: Ripgrep, pattern: string, paths: string[], firstInEachFile: boolean): Promise<Match[]> {
  return grep(ripgrep, { pattern, firstInEachFile, limit: firstInEachFile ? paths.length : MOST_LINES }, paths);
}

async function listSuspects(ripgrep: Ripgrep, files: string[]): Promise<string[]> {
  const settings = new Set(files.filter((path) => getFileKind(path).startsWith("settings")));
  const source = files.filter((path) => !settings.has(path));
  const matches = await Promise.all([
    search(ripgrep, IN_SETTINGS, [...settings], true),
    search(ripgrep, IN_SOURCE, source, true),
  ]);
  const namedSecret = [...settings].filter((path) => isSecretsFile(path) || mayBeBareValue(path));
  return [...new Set([...matches.flat().map(({ path }) => path), ...namedSecret])];
}

/** The plain words that the project uses only as passwords. One that its code also uses is a name, and must stay. */
async function findUnusedWords(
  ripgrep: Ripgrep,
  files: string[],
  words: string[],
  labelled: Secret[],
): Promise<string[]> {
  const lines: Match[][] = [];
  for (let at = 0; at < words.length; at += WORDS_A_SEARCH) {
    const starts = words.slice(at, at + WORDS_A_SEARCH).map((word) => word.slice(0, SEARCHED_CHARACTERS));
    lines.push(await search(ripgrep, starts.join("|"), files, false));
  }
  const phrases = labelled.map(({ label, value }) => label + value);
  const otherUses = lines.flat().filter(({ text }) => !phrases.some((phrase) => text.includes(phrase)));
  return words.filter((word) => !otherUses.some(({ text }) => text.includes(word)));
}

/** Gives the masker the values in the project's secret files, and the secrets in its other files. */
export async function scanProject({ userFolder, ripgrep, buffers }: ScanContext, masker: Masker): Promise<void> {
  const read = (path: string): string => readSmallFile(join(userFolder.root, path));
  const listing = await userFolder.listed();
  const files = [...listing.files];
  const [leftOut, suspects, unsaved] = await Promise.all([
    findLeftOut(userFolder, listing),
    listSuspects(ripgrep, files),
    unsavedFiles(userFolder, buffers),
  ]);

  const secretTexts = leftOut.secrets.map(read);
  const inSecretFiles = secretTexts.flatMap(credentialsIn);
  for (const text of secretTexts) masker.learn(text, ".env");
  masker.add(inSecretFiles.filter((value) => !isPlainWords(value)));
  const found: Secret[][] = [];
  await forEachYielding(suspects, (path) => {
    found.push(masker.learn(read(path), path));
  });
  for (const [path, bytes] of unsaved) found.push(masker.learn(Buffer.from(bytes).toString(), path));

  const labelled = found.flat().filter(({ value }) => isPlainWords(value));
  const values = new Set([...inSecretFiles, ...labelled.map(({ value }) => value)]);
  const words = [...values].filter((value) => isPlainWords(value) && value.length >= SHORTEST_SECRET);
  masker.add(await findUnusedWords(ripgrep, files, words, labelled));
}
