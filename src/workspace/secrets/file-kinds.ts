import { isSecret } from "../guard/secrets";

/** The kind of a file decides how much a value must look like a secret to be taken for one. */
export type FileKind = "settings" | "settings_code" | "source" | "sample";

const SETTINGS_FILE =
  /\.(ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|tfvars|hcl|xml|plist|xcconfig|ovpn|service|txt|[ct]sv|http|rest|secret|token)$|(^|\/)\.?[^/.]+$|(^|\/)\.[^/]*$|(docker|container)file(\.(?![jt]s$)[\w-]+)?$/i;
const SETTINGS_CODE = /(settings|config|secret|credential)[^/]*(\/[^/]+)?$|\.(tf|gradle|kts|sh|bash|zsh|ps1|sql)$/i;
const SECRETS_FILE = /(^|[/._-])(secrets?|credentials?|creds)(\.[\w-]+)*$/i;

const SAMPLE_NAME = /(^|[/._-])(fixtures?|mocks?|examples?|samples?|schemas?|lock)([._-][^/]*)?$|\.(mdx?|rst|d\.ts)$/i;
const FIXTURE_FOLDER = /(^|\/)_*(fixtures?|test[_-]?data|mocks?|snapshots)_*\//i;
const TRANSLATION = /(^|[/._-])(locales?|i18n|l10n|translations?)([/._-]|$)/i;
/** A service may be called `messages` too, so a language must follow, or the format of a message bundle. */
const MESSAGES =
  /(^|[/._-])(messages|lang)([/._-](?!db|ci|qa)[a-z]{2}([_-][a-z]{2,4})?[/.]|\.(properties|json|xlf|[jt]s)$)/i;
const TEST_OR_EXAMPLE = /(^|[/._-])(tests?|specs?|e2e|examples?|samples?|schemas?)([/._-]|$)/i;
/** A test environment is deployed, or logged in to, with real credentials. */
const DEPLOYMENT_FILE =
  /\.(ya?ml|toml|ini|cfg|cnf|conf|config|properties|tfvars|tf|hcl|http|rest)$|(docker|container)file[^/]*$|(^|\/)(settings|config)\.\w+$|(settings|config|env|tfvars)[^/]*(\/[^/]+)?\.(json|xml)$|(^|\/)(secrets\/|[^/.]+$)/i;

/** Whether the file's name says that all of it is secret. */
export function isSecretsFile(path: string): boolean {
  return isSecret(path) || SECRETS_FILE.test(path.replace(/\.(example|sample)\b/i, "/"));
}

/** Tests, examples, manuals and translations are full of passwords that open nothing. */
function isSample(path: string): boolean {
  if (isSecretsFile(path)) return false;
  if ([SAMPLE_NAME, FIXTURE_FOLDER, MESSAGES].some((pattern) => pattern.test(path))) return true;
  if (TRANSLATION.test(path)) return !/(locales?|i18n|l10n|translations?)[^/]*\/(.*\/)?(config|deploy)/i.test(path);
  return TEST_OR_EXAMPLE.test(path) && !DEPLOYMENT_FILE.test(path);
}

export function getFileKind(path: string): FileKind {
  if (isSample(path)) return "sample";
  if (SETTINGS_FILE.test(path) || isSecret(path)) return "settings";
  return SETTINGS_CODE.test(path) ? "settings_code" : "source";
}
