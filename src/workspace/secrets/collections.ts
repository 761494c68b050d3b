import { posix } from "node:path";
import { isSecretsFile } from "./file-kinds";
import { isPasswordName, isSecretName, SECRET_WORDS } from "./names";
import { findAllValues } from "./settings";
import { isCandidate, looksGenerated, looksRandom, type Secret } from "./values";

// The secrets that have no name of their own. The list, the column or the file that holds them has it.

const KUBERNETES_SECRET = /^kind: ["']?Secret\b/m;
const KUBERNETES_DATA = /^(?:data|stringData):\r?\n(?:[ \t]+.*\r?\n?)+/gm;

const LIST_NAME = String.raw`(?<![\w.-])(?<name>[\w.-]{0,80}?(?:${SECRET_WORDS}))s?["']?`;
const BLOCK_LIST = new RegExp(
  String.raw`${LIST_NAME}:[ \t]*(?:#.*)?\r?\n(?<items>(?:[ \t+-]*[-#] .*(?:\r?\n|$))+)`,
  "gi",
);
const BLOCK_ITEM = /(?<label>- +["']?)(?<value>[^\s"']+)["']?(?: +#.*)?\r?$/gm;
const INLINE_LIST = new RegExp(String.raw`${LIST_NAME}[ \t]*[:=][ \t]*\[(?<items>[^[\]{}]{1,16000})\]`, "gi");
const INLINE_ITEM = /(?<label>["']?)(?<value>[^\s"',]+)/g;

const VALUE_FILE_ENDING = /\.(txt|secret)$/i;
const PGPASS_LINE = /^(?<label>(?:[^:\n#]*:){4})(?<value>.+)$/gm;

function findMatches(text: string, pattern: RegExp): Secret[] {
  const matches = Array.from(text.matchAll(pattern), ({ groups: { label = "", value = "" } = {} }) => ({
    label,
    value,
  }));
  return matches.filter(({ value }) => isCandidate(value));
}

/** A list of `secrets` often holds only their names, and a column of `token`s a text's words. */
function isSecretItem(name: string, value: string): boolean {
  if (/pass|pwd/i.test(name) || looksGenerated(value)) return true;
  return /token|key/i.test(name) && value.length >= 10 && /\d/.test(value);
}

function findInLists(text: string, list: RegExp, item: RegExp): Secret[] {
  return [...text.matchAll(list)].flatMap(({ groups: { name = "", items = "" } = {} }) =>
    isSecretName(name) ? findMatches(items, item).filter(({ value }) => isSecretItem(name, value)) : [],
  );
}

function findInColumns(text: string): Secret[] {
  const separator = /[,;\t]/.exec(text)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|""){0,16000})"|([^${separator}\\r\\n]*))(${separator}|\\r?\\n|$)`, "g");
  const names: string[] = [];
  const found: Secret[] = [];
  let isHeader = true;
  let column = 0;
  for (const [, quoted, bare = "", end] of text.matchAll(cell)) {
    const value = quoted ?? bare.trim();
    if (isHeader) names.push(value.replaceAll(" ", "_"));
    const name = names[column] ?? "";
    if (!isHeader && isSecretName(name) && isCandidate(value) && isSecretItem(name, value))
      found.push({ value, label: (column > 0 ? separator : "") + (quoted === undefined ? "" : '"') });
    if (end === separator) column += 1;
    else [isHeader, column] = [false, 0];
  }
  return found;
}

/** Whether a file of this name may hold a secret and nothing else, as `github_token` or `secrets/db.txt` does. */
export function mayBeBareValue(path: string): boolean {
  const name = posix.basename(path).replace(VALUE_FILE_ENDING, "");
  if (isSecretName(name.replace(/s$/, "")) || /\.secret$/i.test(path)) return true;
  return /(^|\/)\.?(secrets?|credentials)\//i.test(path) && !/\.|^readme$/i.test(name);
}

function findBareValues(text: string, path: string): Secret[] {
  const lines = text.split("\n").map((line) => line.trim());
  const values = lines.filter((line) => line !== "" && !line.startsWith("# "));
  const isAlone = values.length === 1;
  const isPassphrase = isAlone && isPasswordName(posix.basename(path).replace(VALUE_FILE_ENDING, ""));
  return values
    .filter((value) => isCandidate(value) && (isPassphrase || !/\s/.test(value)))
    .filter((value) => isAlone || (looksGenerated(value) && !/[=(]./.test(value.replace(/=+$/, ""))))
    .map((value) => ({ value, label: "" }));
}

/** In a file of secrets, or the data of a Kubernetes Secret, a name need not say that it is one. */
function findInSecretsFile(text: string, path: string): Secret[] {
  if (KUBERNETES_SECRET.test(text)) {
    const secrets = text.split(/^---/m).filter((document) => KUBERNETES_SECRET.test(document));
    return findAllValues(secrets.flatMap((document) => document.match(KUBERNETES_DATA) ?? []).join("\n"));
  }
  if (path.endsWith(".pgpass")) return findMatches(text, PGPASS_LINE);
  if (!isSecretsFile(path) || /^apiVersion:/m.test(text)) return [];
  // Most of a `.env` is ordinary settings, whose values a command's output may well repeat.
  const isSecretValue = /\.env/i.test(path) ? looksRandom : looksGenerated;
  return findAllValues(text).filter(({ value }) => isSecretValue(value));
}

/** For a file of settings. */
export function findCollectedSecrets(text: string, path: string): Secret[] {
  if (/\.[ct]sv$/i.test(path)) return findInColumns(text.replace(/^\ufeff/, ""));
  return [
    ...findInSecretsFile(text, path),
    ...findInLists(text, BLOCK_LIST, BLOCK_ITEM),
    ...findInLists(text, INLINE_LIST, INLINE_ITEM),
    ...(mayBeBareValue(path) ? findBareValues(text, path) : []),
  ];
}
