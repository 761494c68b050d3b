// How a value looks, wherever it stands.

const DEFAULTS =
  /^(pass(word|wd)?|secret|token|postgres(ql)?|mysql|rabbitmq|localhost|development|production|undefined|false|string|boolean|number|integer|object|required|optional|include|inherit|enabled|disabled|default|bearer|hidden|write)$/i;
const FILL_ME_IN =
  /change[_ -]?(me|this|it)|replace[_ -]?(me|this|with)|your[_ -]|placeholder|redacted|x{5}|\*{3}|\.{3}/i;
/** A variable, a template, a YAML tag or alias, a mask, or what a secret manager has encrypted. */
const REFERENCE =
  /^(\$[A-Z_]\w*$|\$[a-z_.:]+$|\$\(|<.*>$|%.*%$|@.*@$|\{.*\}$|[*&!][A-Za-z_-]+$|ENC[[(]|(env|vault|op|arn|file):)|[$#%]\{|\{\{|<%|\[secret/;
const PATH = /^(~|\.{0,2})\/[\w./-]*\.\w+$|^(~|\.{1,2})\/|^\/(run|etc|var|home|usr|opt|tmp|api)\//;
const VARIABLE_NAME = /^_*[A-Z]+(_+[A-Z]+\d?)+_*$/;
const VERSION = /^[\^~<>=v]*\d+\.[\dx*]+(\.|$)/;

/** Whether this stands where a secret would, and is none. */
export function isPlaceholder(value: string): boolean {
  return [DEFAULTS, FILL_ME_IN, REFERENCE, PATH, VARIABLE_NAME, VERSION].some((pattern) => pattern.test(value));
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
