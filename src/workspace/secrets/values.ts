// How a value looks, wherever it stands.

export interface Secret {
  value: string;
  /** What stands just before it, such as `password: `. Empty for a key, which is secret wherever it stands. */
  label: string;
}

const SHORTEST_PASSWORD = 5;
const DEFAULTS =
  /^(pass(word|wd)?|secret|token|postgres(ql)?|mysql|rabbitmq|localhost|development|production|undefined|false|string|boolean|number|integer|object|required|optional|include|inherit|enabled|disabled|default|bearer|hidden|write)$/i;
const FILL_ME_IN =
  /change[_ -]?(me|this|it)|replace[_ -]?(me|this|with)|your[_ -]|placeholder|redacted|x{5}|\*{3}|\.{3}/i;
/** A variable, a template, a YAML tag or alias, a mask, or what a secret manager has encrypted. */
const REFERENCE =
  /^(\$[A-Z_][A-Z\d_]*$|\$[A-Za-z_.:]+$|\$\(|<.*>$|%.*%$|@.*@$|\{.*\}$|[*&!][A-Za-z_-]+$|ENC[[(]|(env|vault|op|arn|file):)|[$#%]\{|\{\{|<%|\[secret/;
const PATH = /^(~|\.{0,2})\/[\w./-]*\.\w+$|^(~|\.{1,2})\/|^\/(run|etc|var|home|usr|opt|tmp|api)\//;
const VARIABLE_NAME = /^_*[A-Z]+(_+[A-Z]+\d?)+_*$/;
const VERSION = /^[\^~<>=v]*\d+\.[\dx*]+(\.|$)/;

/** Whether this stands where a secret would, and is none. */
export function isPlaceholder(value: string): boolean {
  return [DEFAULTS, FILL_ME_IN, REFERENCE, PATH, VARIABLE_NAME, VERSION].some((pattern) => pattern.test(value));
}

/** Whether this could be a password at all, and is no message, list, expression or address. */
export function isCandidate(value: string): boolean {
  const isSentence = /^\p{Lu}\p{Ll}* |[.:?] /u.test(value);
  const isStructure = /^[[{(]/.test(value) && (/[\]}]$|["\\]/.test(value) || !/[\d!@#%^]/.test(value));
  const isAddress = /^\w+:\/\//.test(value);
  return value.length >= SHORTEST_PASSWORD && !isSentence && !isStructure && !isAddress && !isPlaceholder(value);
}

export function hasMixedCharacters(value: string): boolean {
  return value.length >= 10 && !value.includes(" ") && [/\d/, /[a-z]/, /[A-Z]/].every((kind) => kind.test(value));
}

export function looksGenerated(value: string): boolean {
  return looksRandom(value) || hasMixedCharacters(value);
}

export function looksRandom(value: string): boolean {
  if (/^[A-Za-z0-9+/]{32,}={0,2}$/.test(value) && [/\d/, /[a-z]/, /[A-Z]/].every((kind) => kind.test(value)))
    return true;
  return value.split(/[^A-Za-z0-9]/).some((run) => run.length >= 20 && /\d/.test(run) && /[a-z]/i.test(run));
}

/** Such a password may also be the name of the project, a database or a user, as `notes_app` is. */
export function isPlainWords(value: string): boolean {
  return /^[A-Za-z][a-z]*([ ._-]?[A-Z][a-z]+|[ ._-][a-z]+)*$/.test(value);
}
