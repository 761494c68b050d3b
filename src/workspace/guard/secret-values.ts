const ASSIGNMENT =
  /(?:^|[{,])[ \t]*(?:export[ \t]+)?["']?([^\s"'=#]+?)["']?[ \t]*(?:=|:[ \t"'])[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))/gm;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
const KEY_LINE = /^[A-Za-z0-9+/]{40,}={0,2}$/gm;
const SECRET_NAME = /secret|token|passw|pwd|pass$|key$|_key_|auth$|credential|salt|dsn|webhook/i;
/** Defaults that also turn up in ordinary output, which redacting them would garble. */
const PLACEHOLDER =
  /^(password|postgres(ql)?|changeme|localhost|development|production|undefined|\$.*|<.*>|\.{0,2}\/.*\.\w+)$/i;
const SHORTEST = 8;

function looksRandom(value: string): boolean {
  return value.split(/[^A-Za-z0-9]/).some((run) => run.length >= 20 && /\d/.test(run) && /[a-z]/i.test(run));
}

/** The values in a secret file that look like credentials, by their name or their form. */
export function credentialsIn(text: string): string[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    const value = double ?? single ?? bare ?? "";
    return SECRET_NAME.test(name) || looksRandom(value) ? [value] : [];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  const keyLines = text.includes("PRIVATE KEY") ? (text.replace(/\\n|\r/g, "\n").match(KEY_LINE) ?? []) : [];
  return [...assigned, ...passwords, ...keyLines].filter(
    (value) => value.length >= SHORTEST && !PLACEHOLDER.test(value),
  );
}
