import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { matcher } from "../../run/glob";

const SECRET_NAMES = [
  /\.env[^/]*|[^/]*\.env|\.dev\.vars[^/]*/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore)/,
  /[._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|\.vault[_-]pass[^/]*|[^/]*\.tfstate/,
  /\.?credentials\.json|secrets\.toml|(client_secret|service[_-]?account)[^/]*\.json/,
];
const SECRET_FOLDER = /(^|\/)\.(envs?|ssh|aws|gnupg)\//i;
const SECRET_NAME = new RegExp(`(^|/)(${SECRET_NAMES.map((name) => name.source).join("|")})$`, "i");
const EXAMPLE = /(^|[/._-])(example|sample|template|tmpl|tpl|dist|schema)s?([._-][^/]*)?$/i;
/** Beside `ca.pem` or `cert.pem`, a `.key` of the same name is the private half. */
const PUBLIC_KEY_OR_CERTIFICATE =
  /(^|[/._-])((ca|cacert|cert|certificate|chain|fullchain)\.pem|(pub|public)\.(pem|key))$/i;
const BACKUP_SUFFIXES = /(\.(bak|backup|old|orig|save|sw[op]|tmp|\d+)|~)+$/i;
const KEY = /\.(pem|key|p8|p12|pfx|ppk|jks|keystore)$/i;
const FIXTURE_FOLDER = /(^|\/)(_*fixtures?_*|test[_-]?data|__mocks__|tests?\/resources)\//i;
const TEST_FOLDER = /(^|\/)_*(tests?|specs?)_*\//i;

const PACKAGE_SETTINGS = /(^|\/)\.(npmrc|yarnrc(\.yml)?)$/i;
/** A value such as `${NPM_TOKEN}` only names a variable. */
const TOKEN =
  /(_auth|_authToken|_password|npmAuthToken|npmAuthIdent)"?[ \t]*[=: ][ \t]*["']?[^\s"'$=:]|:\/\/[^\s/:]+:[^\s/$@]+@/i;

/** The one rule for secret files, by path: `.env*` except examples, private keys, credential files, and their backups. */
export function isSecret(path: string): boolean {
  if (SECRET_FOLDER.test(path)) return true;
  const original = path.replace(BACKUP_SUFFIXES, "");
  return SECRET_NAME.test(original) && !(KEY.test(original) ? PUBLIC_KEY_OR_CERTIFICATE : EXAMPLE).test(original);
}

/** A test's input with a secret file's name. It is an ordinary file if git tracks it, and otherwise may be real. */
export function isSecretLikeFixture(path: string): boolean {
  return (FIXTURE_FOLDER.test(path) || (TEST_FOLDER.test(path) && KEY.test(path))) && isSecret(path);
}

/** A package manager's settings are needed in a copy, so they are secret only while they hold a token. */
export function mayHoldToken(path: string): boolean {
  return PACKAGE_SETTINGS.test(path.replace(BACKUP_SUFFIXES, ""));
}

export function holdsToken(path: string, text: () => string): boolean {
  return mayHoldToken(path) && TOKEN.test(text());
}

/** A file's text. Empty for what is no ordinary file, or is too large to be settings or a key. */
export function readSmallFile(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > 2 ** 20) return "";
    const bytes = readFileSync(file);
    // Windows PowerShell's `>` writes UTF-16.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  } catch {
    return "";
  }
}

/** Picks the files that the user shares with commands. `.env*` is not meant to hide `.env.example` from agents. */
export function createSharedFileRule(globs: readonly string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const matches = matcher(globs);
  return (path) => matches(path) && (isSecret(path) || !EXAMPLE.test(path));
}

/** The rule for the files under `root`, which adds what is shared with commands and what holds a token. */
export function createSecretFileRule(
  root: string,
  shareSecrets: readonly string[],
  isTrackedFixture: (path: string) => boolean = () => false,
): (path: string) => boolean {
  const isShared = createSharedFileRule(shareSecrets);
  return (path) =>
    (isSecret(path) && !isTrackedFixture(path)) ||
    isShared(path) ||
    holdsToken(path, () => readSmallFile(join(root, path)));
}
