import { load, YAMLException } from "js-yaml";
import { UserError } from "../run/errors";

export interface Document {
  /** Keys are in lower case. */
  fields: Record<string, unknown>;
  body: string;
  /** The line of the file on which a field is set. */
  findLine(field: string): number;
}

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
/** Other tools read `description: Use when: tests fail` and `applyTo: *.ts` as text, though YAML does not. */
const LOOSE_VALUE = /^(description|skills|argument-hint|applyto|paths|globs|tools):[ \t]+(?!["'|>[])(.+)$/gim;
/** Claude Code's own generator writes examples after a description, on lines that are not indented. */
const LOOSE_EXAMPLES = /^description:[ \t]+(?!["'|>])(.*<example>[\s\S]*<\/example>.*)$/im;
/** YAML wants a list's closing bracket indented more than its key. */
const LOOSE_BRACKET = /^(?=[ \t]*[\]}][ \t]*$)/gm;

function parseFields(yaml: string): Record<string, unknown> {
  const parsed: unknown = /^\s*[^\s#]/m.test(yaml) ? load(yaml) : {};
  if (typeof parsed !== "object" || Array.isArray(parsed)) throw new YAMLException('expected lines of "name: value"');
  return Object.fromEntries(
    Object.entries(parsed ?? {}).map(([key, value]) => [key.toLowerCase(), value ?? undefined]),
  );
}

/** Keeps the number of lines, so that a fault is still found on its own. */
function tightened(yaml: string): string {
  return yaml
    .replace(LOOSE_BRACKET, " ")
    .replace(LOOSE_EXAMPLES, (_, text: string) => `description: ${JSON.stringify(text)}${text.replace(/[^\n]/g, "")}`)
    .replace(LOOSE_VALUE, (_, key: string, value: string) => `${key}: ${JSON.stringify(value)}`);
}

function parseLooseFields(yaml: string): Record<string, unknown> {
  try {
    return parseFields(yaml);
  } catch {
    return parseFields(tightened(yaml));
  }
}

export function parseDocument(text: string, path: string): Document {
  const whole = text.replace(/\r\n?/g, "\n");
  const lines = whole.split("\n");
  const findLine = (field: string): number =>
    lines.findIndex((line) => line.toLowerCase().split(":", 1)[0]?.trim() === field) + 1 || 1;
  const rest = whole.replace(OPENING, "");
  if (rest === whole) return { fields: {}, body: whole.trim(), findLine };
  const closing = CLOSING.exec(rest);
  if (!closing) throw new UserError(`${path}:${findLine("---")}: the front matter has no closing "---".`);
  try {
    const body = rest.slice(closing.index + closing[0].length).trim();
    return { fields: parseLooseFields(rest.slice(0, closing.index).replaceAll("\u00a0", " ")), body, findLine };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new UserError(`${path}:${findLine("---") + (error.mark?.line ?? 0) + 1}: ${error.reason}.`);
  }
}
