// What the name of a setting, a column or a file says about its value.

/** How the name of a setting that holds a secret ends. Ripgrep reads this too. */
export const SECRET_WORDS =
  "pass(?:word|wd|phrase)?|pwd|secrets?|token|credentials?|auth(?:orization)?|salt|key(?:[_-]?(?:base|data))?";
const SECRET_NAME = new RegExp(`(${SECRET_WORDS})$`, "i");
/** These end like a secret's name, and are none. */
const OTHER_NAME =
  /(by|com|sur|render)pass$|(existing|pull|tls)[\w-]*secrets?$|(public|pub|publishable|site)[_-]?key(token)?$|(page|next|cancellation|design)[_-]?token$/i;
const SECRET_KEY =
  /(api|access|account|app|auth|client|encryption|licen[cs]e|master|private|preshared|secret|service|signing|subscription)[_. -]?key/i;

export function endsLikeSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !OTHER_NAME.test(name);
}

/** Most keys are those of maps, caches and tables. */
export function isOrdinaryKey(name: string): boolean {
  return /key(\W?data)?$/i.test(name) && !SECRET_KEY.test(name);
}

export function isSecretName(name: string): boolean {
  return endsLikeSecret(name) && !isOrdinaryKey(name);
}

/** People choose these, so they can be any word. */
export function isPasswordName(name: string): boolean {
  return /pass|pwd|secret$/i.test(name);
}
