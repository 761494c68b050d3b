import { isPlaceholder, isPlainWords, looksRandom } from "./values";

// The secrets that have no vendor's prefix: they are told by what stands around them, and by the kind of file.

export interface Secret {
  value: string;
  /** What stands just before it, such as `password: `. Empty for a key, which is secret wherever it stands. */
  label: string;
}

type FileKind = "settings" | "settings_code" | "source" | "sample";

const SETTINGS_FILE =
  /\.(ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|tfvars|hcl|xml|plist|xcconfig|ovpn|service|txt)$|(^|\/)\.?[^/.]+$|(^|\/)\.[^/]*$/i;
const SETTINGS_CODE = /(settings|config|secret|credential)[^/]*(\/[^/]+)?$|\.(tf|gradle|kts|sh|bash|zsh|ps1)$/i;
/** Tests, examples, manuals and translations are full of passwords that open nothing. */
const SAMPLE_FILE =
  /(^|[/._-])(tests?|specs?|e2e|fixtures?|testdata|mocks?|examples?|samples?|locales?|i18n|l10n|lang|translations?|messages|schemas?|lock)([/._-]|$)|\.(mdx?|rst|d\.ts)$/i;
const SECRETS_FILE = /(^|[/._-])(secrets?|credentials?|creds)(\.[\w-]+)*$/i;

/** How the name of a setting that holds a secret ends. Ripgrep reads this too. */
export const SECRET_WORDS =
  "pass(?:word|wd|phrase)?|pwd|secrets?|token|credentials?|auth(?:orization)?|salt|key(?:[_-]?(?:base|data))?";
const SECRET_NAME = new RegExp(`(${SECRET_WORDS})$`, "i");
/** These end like a secret's name, and are none. */
const OTHER_NAME =
  /(by|com|sur|render)pass$|(existing|pull|tls)[\w-]*secrets?$|(public|pub|publishable|site)[_-]?key(token)?$|(page|next|cancellation|design)[_-]?token$/i;
/** Most keys are those of maps, caches and tables. */
const SECRET_KEY =
  /(api|access|account|app|auth|client|encryption|licen[cs]e|master|private|preshared|secret|service|signing|subscription)[_. -]?key/i;

const VALUE = String.raw`(?:(?:Bearer|Basic|Token) )?(?:"(?:(?:Bearer|Basic|Token) )?(?<double>(?:[^"\\\n]|\\.){1,4096})"|'(?:(?:Bearer|Basic|Token) )?(?<single>[^'\n]{1,4096})'|(?<bare>[^\s"'${"`"}]{1,4096}))`;
const NAME = String.raw`(?<![\w.-])(?<name>[\w.-]{0,80}(?:${SECRET_WORDS}))`;
/** Each finds a name and a value. */
const SETTINGS = [
  // password = "x", "password": "x", and YAML's block form.
  String.raw`${NAME}["']?\]?[ \t]*(?::=|=>|=|:(?: [|>]-?\r?\n)?)[ \t]*${VALUE}`,
  // define('PASSWORD', 'x') and ["--password", "x"].
  String.raw`(?:define\( ?["']|["'](?=--))${NAME}["'],\s*${VALUE}`,
  // A name and a value as two fields, as in Kubernetes, XML and Postman.
  String.raw`(?:name|key)"?[:=] ?["']?${NAME}["']?,?\s+"?value"?[:=] ?${VALUE}`,
  String.raw`<${NAME}>(?<bare>[^<\s]{1,4096})<`,
  // redis.conf and its like.
  String.raw`^[ \t]*(?<name>requirepass|masterauth|password)[ \t]+${VALUE}\r?$`,
].map((source) => new RegExp(source, "dgim"));
const ANY_SETTING = new RegExp(String.raw`(?<![\w.-])(?<name>[\w.-]{1,80})["']?[ \t]*[=:][ \t]*${VALUE}`, "dg");
const KUBERNETES_DATA = /^(?:data|stringData):\r?\n(?:[ \t]+.*\r?\n?)+/gm;

const URL_PASSWORD = /(?<label>:\/\/[^\s/:@"'`]{0,100}:)(?<value>[^\s/@"'`]{1,200})@/g;
const CONNECTION_PASSWORD = /(?<label>; ?(?:Password|Pwd|AccountKey|SharedAccessKey)=)(?<value>[^\s;"'`<]{1,200})/gi;
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:(?!-----)[\s\S]){1,16000})-----END|^Private-Lines: \d+([^:]{1,16000})^Private-MAC/gm;
const OTHER_KEYS = /AGE-SECRET-KEY-1[0-9A-Z]{58}|\bAIza[\w-]{35}/g;
const SHORTEST_PASSWORD = 5;

export function getFileKind(path: string): FileKind {
  if (SAMPLE_FILE.test(path) && !SECRETS_FILE.test(path.replace(/\.(example|sample)\b/i, "/"))) return "sample";
  if (SETTINGS_FILE.test(path)) return "settings";
  return SETTINGS_CODE.test(path) ? "settings_code" : "source";
}

interface Setting extends Secret {
  name: string;
  isQuoted: boolean;
}

function findSettings(text: string, pattern: RegExp): Setting[] {
  return Array.from(text.matchAll(pattern), ({ index, groups = {}, indices }) => {
    const { name = "", double, single, bare = "" } = groups;
    const [start] = indices?.groups?.double ?? indices?.groups?.single ?? indices?.groups?.bare ?? [index];
    const quoted = double ?? single;
    const label = text.slice(index, start).split("\n").at(-1) ?? "";
    return { name, label, value: quoted ?? bare.replace(/[,;]$/, ""), isQuoted: quoted !== undefined };
  });
}

function isCandidate(value: string): boolean {
  const isSentence = /^\p{Lu}\p{Ll}* |[.:?] /u.test(value);
  const isStructure = /^[[{(]|^\w+:\/\//.test(value);
  return value.length >= SHORTEST_PASSWORD && !isSentence && !isStructure && !isPlaceholder(value);
}

function hasMixedCharacters(value: string): boolean {
  return value.length >= 10 && !value.includes(" ") && [/\d/, /[a-z]/, /[A-Z]/].every((kind) => kind.test(value));
}

function holdsSecret({ name, label, value, isQuoted }: Setting, kind: FileKind): boolean {
  if (!SECRET_NAME.test(name) || OTHER_NAME.test(name) || !isCandidate(value)) return false;
  if (/key(\W?data)?$/i.test(name) && !SECRET_KEY.test(name))
    return kind !== "sample" && kind !== "source" && /\w_key$/i.test(name) && looksRandom(value);
  const isShellVariable = /^[A-Z_]+=$/.test(label) && !/[(.[]/.test(value);
  if (kind !== "settings" && !isQuoted && !isShellVariable) return false;
  // Test vectors are random too, but are not called a token or an API key.
  if (kind === "sample") return /api|token|access/i.test(name) && looksRandom(value);
  if (/salt$/i.test(name)) return looksRandom(value) || (hasMixedCharacters(value) && kind !== "source");
  if (kind === "source") return looksRandom(value) || hasMixedCharacters(value);
  const isPassword = /pass|pwd|secret$/i.test(name);
  return !isPlainWords(value) || isPassword || (kind === "settings" && !/auth$|credentials?$/i.test(name));
}

/** In a file of secrets, or the data of a Kubernetes Secret, a name need not say that it is one. */
function findListedSecrets(text: string, path: string): Secret[] {
  if (/^kind: ["']?Secret\b/m.test(text)) {
    const secrets = text.split(/^---/m).filter((document) => /^kind: ["']?Secret\b/m.test(document));
    const data = secrets.flatMap((document) => document.match(KUBERNETES_DATA) ?? []);
    return findSettings(data.join("\n"), ANY_SETTING).filter(({ value }) => isCandidate(value));
  }
  if (!SECRETS_FILE.test(path) || /^apiVersion:/m.test(text)) return [];
  return findSettings(text, ANY_SETTING).filter(
    ({ value }) => isCandidate(value) && (looksRandom(value) || hasMixedCharacters(value)),
  );
}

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

/** Without a `path`, a name alone makes no secret: an agent must be able to use the token that its own server prints. */
export function findSecrets(text: string, path?: string): Secret[] {
  const kind = path === undefined ? "source" : getFileKind(path);
  const keys = [...findKeyLines(text), ...(text.match(OTHER_KEYS) ?? [])].filter((value) => !isPlaceholder(value));
  const found = [...keys.map((value) => ({ value, label: "" })), ...findPasswordsInAddresses(text, kind)];
  if (path === undefined) return found;
  const named = SETTINGS.flatMap((pattern) => findSettings(text, pattern)).filter((one) => holdsSecret(one, kind));
  return [...found, ...named, ...(kind === "settings" ? findListedSecrets(text, path) : [])];
}
