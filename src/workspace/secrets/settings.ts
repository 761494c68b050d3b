import type { FileKind } from "./file-kinds";
import { endsLikeSecret, isOrdinaryKey, isPasswordName, SECRET_WORDS } from "./names";
import {
  hasMixedCharacters,
  isCandidate,
  isPlaceholder,
  isPlainWords,
  looksGenerated,
  looksRandom,
  type Secret,
} from "./values";

// The secrets that stand right after their name.

interface Setting extends Secret {
  name: string;
  /** Where the value starts in the text. */
  start: number;
  /** Whether the value is certainly text, and no expression. */
  isLiteral: boolean;
}

const SCHEME = "(?:(?:Bearer|Basic|Token) )?";
const QUOTED = String.raw`"${SCHEME}(?<double>(?:[^"\\\n]|\\.){1,4096})"|'${SCHEME}(?<single>[^'\n]{1,4096})'`;
const VALUE = String.raw`${SCHEME}(?:${QUOTED}|(?<bare>[^\s"'${"`"}]{1,4096}))`;
const NAME = String.raw`(?<![\w.-])(?<name>[\w.-]{0,80}(?:${SECRET_WORDS}))`;
const VARIABLE = String.raw`(?<name>[\w.-]{0,80}(?:${SECRET_WORDS}))`;

const compile = (source: string): RegExp => new RegExp(source, "dgim");

/** Each finds a name and a value. */
const SETTINGS = [
  // password = "x", "password": "x", and YAML's block form.
  String.raw`${NAME}["']?\]?[ \t]*(?::=|=>|=|:(?: [|>]-?\r?\n)?)[ \t]*${VALUE}`,
  // password: str = "x".
  String.raw`${NAME}: ?&?\w*str(?:ing)? ?= ?(?:${QUOTED})`,
  // define('PASSWORD', 'x') and ["--password", "x"].
  String.raw`(?:define\( ?["']|["'](?=--))${NAME}["'],\s*${VALUE}`,
  // A name and a value as two fields, as in Kubernetes, XML and Postman.
  String.raw`(?:name|key)"?[:=] ?["']?${NAME}["']?,?\s+"?value"?[:=] ?${VALUE}`,
  String.raw`<${NAME}>(?<bare>[^<\s]{1,4096})<`,
  // redis.conf and its like.
  String.raw`^[ \t]*(?<name>requirepass|masterauth|password)[ \t]+${VALUE}\r?$`,
  // .netrc.
  String.raw`\b(?:machine|default) [^\n]{0,200}login \S+ (?<name>password) ${VALUE}`,
  // A Dockerfile's form without an equals sign.
  String.raw`^[ \t+-]*ENV[ \t]+${NAME}[ \t]+(?:${QUOTED}|(?<bare>[^\s"'][^\r\n]{0,4096}))`,
  // A header inside a longer text, as in a call of curl.
  String.raw`\b(?<name>Authorization): ?(?:Bearer|Basic|Token) (?<literal>[\w.~+/=-]{1,4096})(?![\w(])`,
  // An .http file may give the user and the password unencoded.
  String.raw`^[+-]?(?<name>Authorization): ?(?:Basic|Digest) [^\s:]+ (?<bare>\S{1,200})\r?$`,
].map(compile);

/** These configure a program even where they stand in its source. */
const SETTINGS_IN_CODE = [
  // os.environ.get("PASSWORD", "x") and its like.
  String.raw`(?:env\w{0,20}(?:\.\w{1,20})?|config|getProperty)\(\s*["']${NAME}["'],\s*(?:default ?[=:] ?)?(?:${QUOTED})`,
  // process.env.PASSWORD || "x" and its like.
  String.raw`env\w{0,20}(?:\.|(?:\.\w{1,20}|::var)?[[(]["'])${VARIABLE}(?:["'][\])])?\s*(?:\|\||\?\?|\?:|or\b|\{|\.unwrap_or\()\s*(?:${QUOTED})`,
  // A variable's default in a shell, in Compose and in Spring.
  String.raw`\$\{${NAME}(?::[-=]?|=)(?<literal>[^\s?+}"'$][^\s}"']{0,200})\}`,
  // SQL.
  String.raw`\b(?:(?:USER|ROLE|LOGIN)\s[^;]{0,200}?|WITH\s+)\b(?<name>PASSWORD)\s+(?:=\s*)?[EN]?'(?<single>[^'\n]{1,200})'`,
  String.raw`\bIDENTIFIED\s+(?:WITH\s+\S+\s+)?BY\s+(?:${QUOTED}|(?<literal>\w{1,200})(?=;))`,
].map(compile);

/** Where a value needs no quotes, it runs to the end of its line or to a comment. */
const phraseAfter = (separator: string): RegExp =>
  compile(
    String.raw`^[ \t+-]*${NAME}[ \t]*${separator}[ \t]*(?<bare>[^\s"'#!&*|>]\S{0,200}(?: +[^\s#;]\S{0,200}){1,30})`,
  );
const PHRASES = [
  { file: /\.ya?ml$/i, pattern: phraseAfter(":") },
  { file: /\.(ini|cfg|cnf|conf|properties|env)$/i, pattern: phraseAfter("=") },
];

const ANY_SETTING = compile(String.raw`(?<![\w.-])(?<name>[\w.-]{1,80})["']?[ \t]*[=:][ \t]*${VALUE}`);

function findSettings(text: string, pattern: RegExp): Setting[] {
  return Array.from(text.matchAll(pattern), ({ index, groups = {}, indices }) => {
    const { name = "password", double, single, literal, bare = "" } = groups;
    const places = indices?.groups ?? {};
    const [start] = places.double ?? places.single ?? places.literal ?? places.bare ?? [index];
    const exact = double ?? single ?? literal;
    const label = text.slice(index, start).split("\n").at(-1) ?? "";
    return { name, label, start, value: exact ?? bare.replace(/[,;]$/, ""), isLiteral: exact !== undefined };
  });
}

function holdsSecret({ name, label, value, isLiteral }: Setting, kind: FileKind): boolean {
  if (!endsLikeSecret(name) || !isCandidate(value)) return false;
  if (isOrdinaryKey(name)) return kind !== "sample" && kind !== "source" && /\w_key$/i.test(name) && looksRandom(value);
  const isShellVariable = /^[A-Z_]+=$/.test(label) && !/[(.[]/.test(value);
  if (kind !== "settings" && !isLiteral && !isShellVariable) return false;
  // Test vectors are random too, but are not called a token or an API key.
  if (kind === "sample") return /api|token|access|authorization/i.test(name) && looksRandom(value);
  if (/salt$/i.test(name)) return looksRandom(value) || (hasMixedCharacters(value) && kind !== "source");
  if (kind === "source") return looksGenerated(value);
  return !isPlainWords(value) || isPasswordName(name) || (kind === "settings" && !/auth$|credentials?$/i.test(name));
}

/** A label or a prompt, such as "Enter your password". A passphrase may start with a capital too. */
function isMessage(value: string): boolean {
  return /^\p{Lu}\p{Ll}* /u.test(value) && /password|passphrase|[.:?]( |$)/i.test(value);
}

function findPhrases(text: string, path: string): Setting[] {
  const phrases = PHRASES.filter(({ file }) => file.test(path)).flatMap(({ pattern }) => findSettings(text, pattern));
  const passwords = phrases.filter(({ name }) => endsLikeSecret(name) && isPasswordName(name));
  return passwords.filter(({ value }) => isMessage(value) || !isPlaceholder(value));
}

export function findNamedSecrets(text: string, path: string, kind: FileKind): Secret[] {
  const find = (patterns: RegExp[], as: FileKind): Setting[] =>
    patterns.flatMap((pattern) => findSettings(text, pattern)).filter((setting) => holdsSecret(setting, as));
  const phrases = kind === "settings" ? findPhrases(text, path) : [];
  const phraseStarts = new Set(phrases.map(({ start }) => start));
  const words = find(SETTINGS, kind).filter(({ start }) => !phraseStarts.has(start));
  const passphrases = phrases.filter(({ value }) => !isMessage(value) && !/^[[{]/.test(value));
  return [...passphrases, ...words, ...find(SETTINGS_IN_CODE, kind === "source" ? "settings_code" : kind)];
}

/** The values of all settings, whatever they are called. */
export function findAllValues(text: string): Secret[] {
  return findSettings(text, ANY_SETTING).filter(({ value }) => isCandidate(value));
}
