import { findCollectedSecrets } from "./collections";
import { type FileKind, getFileKind } from "./file-kinds";
import { findNamedSecrets } from "./settings";
import { isCandidate, isPlaceholder, isPlainWords, looksRandom, type Secret } from "./values";

// The secrets that have no vendor's prefix: they are told by what stands around them, and by the kind of file.

const URL_PASSWORD = /(?<label>:\/\/[^\s/:"'`]{0,100}:)(?<value>[^\s/@"'`]{0,200}(?:@[^\s/@?"'`]{0,200}){0,5})@/g;
const CONNECTION_PASSWORD = /(?<label>; ?(?:Password|Pwd|AccountKey|SharedAccessKey)=)(?<value>[^\s;"'`<]{1,200})/gi;
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:(?!-----)[\s\S]){1,16000})-----END|^Private-Lines: \d+([^:]{1,16000})^Private-MAC/gm;
const OTHER_KEYS = /AGE-SECRET-KEY-1[0-9A-Z]{58}|\bAIza[\w-]{35}/g;
/** The secret half of an AWS key has no prefix, but follows its ID. */
const AWS_KEY = /\b((?:AKIA|ASIA)[A-Z0-9]{16})\b(?:[\s\S]{0,200}?(?<![\w/+])([A-Za-z0-9/+]{40})(?![\w/+]))?/g;

/** Line by line, so that one line of a key is known on its own. The lines may be in a string, a diff or a listing. */
function findKeyLines(text: string): string[] {
  const bodies = Array.from(text.matchAll(PRIVATE_KEY), ([, pem, putty]) => pem ?? putty ?? "");
  const isCode = (body: string): boolean => /[(){};]/.test(body);
  const lines = bodies.filter((body) => !isCode(body)).flatMap((body) => body.split(/\\+[rn]|[\r\n]/));
  return lines.flatMap((line) => /(?:^|[\s"'`:])([\w+/=-]{8,})["'`\s+,\\]*$/.exec(line.slice(0, 8000))?.[1] ?? []);
}

function findPasswordsInAddresses(text: string, kind: FileKind): Secret[] {
  const matches = [...text.matchAll(URL_PASSWORD), ...text.matchAll(CONNECTION_PASSWORD)];
  const found = matches.map(({ groups: { label = "", value = "" } = {} }) => ({ label, value }));
  return found.filter(({ value }) => {
    if (!isCandidate(value)) return false;
    if (kind === "sample") return looksRandom(value);
    return kind !== "source" || (!isPlainWords(value) && !/[()[\]\\]/.test(value));
  });
}

function findAwsKeys(text: string): string[] {
  const keys = [...text.matchAll(AWS_KEY)].filter(([, id = ""]) => !id.endsWith("EXAMPLE"));
  return keys.flatMap(([, id = "", secret]) => (secret ? [id, secret] : [id]));
}

/** Without a `path`, a name alone makes no secret: an agent must be able to use the token that its own server prints. */
export function findSecrets(text: string, path?: string): Secret[] {
  const kind = path === undefined ? "source" : getFileKind(path);
  const keys = [...findKeyLines(text), ...findAwsKeys(text), ...(text.match(OTHER_KEYS) ?? [])];
  const found = [
    ...keys.filter((value) => !isPlaceholder(value)).map((value) => ({ value, label: "" })),
    ...findPasswordsInAddresses(text, kind),
  ];
  if (path === undefined) return found;
  const collected = kind === "settings" ? findCollectedSecrets(text, path) : [];
  return [...found, ...findNamedSecrets(text, path, kind), ...collected];
}
