import { SHORTEST_SECRET } from "../../text/masks";
import { looksRandom } from "./values";

const ASSIGNMENT =
  /(?:^|[{,])[ \t]*(?:export[ \t]+)?["']?([^\s"'=#]+?)["']?[ \t]*(?:=|:[ \t"'])[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))/gm;
const URL_PASSWORD = /:\/\/[^\s/:]*:([^\s/@]*(?:@[^\s/@?"']*)*)@/g;
const KEY_LINE = /^[A-Za-z0-9+/]{40,}={0,2}$/gm;
const SECRET_NAME = /secret|token|passw|pwd|pass$|key$|_key_|auth$|credential|salt|dsn|webhook/i;
/** Defaults that also turn up in ordinary output, which masking them would garble. */
const PLACEHOLDER =
  /^(password|postgres(ql)?|changeme|localhost|development|production|undefined|\$.*|<.*>|\.{0,2}\/.*\.\w+)$/i;

/** The values in a secret file that look like credentials, by their name or their form. */
export function credentialsIn(text: string): string[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    const value = double ?? single ?? bare ?? "";
    return SECRET_NAME.test(name) || looksRandom(value) ? [value] : [];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  const keyLines = text.includes("PRIVATE KEY") ? (text.replace(/\\n|\r/g, "\n").match(KEY_LINE) ?? []) : [];
  return [...assigned, ...passwords, ...keyLines].filter(
    (value) => value.length >= SHORTEST_SECRET && !PLACEHOLDER.test(value),
  );
}
