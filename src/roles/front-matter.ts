import { load, YAMLException } from "js-yaml";
import { UserError } from "../run/errors";

export interface Document {
  /** Keys are in lower case. */
  fields: Record<string, unknown>;
  body: string;
  /** The line of the file on which a field is set. */
  lineOf(field: string): number;
}

const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** Other tools read `description: Use when: tests fail` as text, though YAML does not, and files rely on it. */
const LOOSE_DESCRIPTION = /^(description|skills):[ \t]+(?!["'|>[])(.*: .*)$/gim;

export function parseDocument(text: string, path: string): Document {
  const whole = text.replaceAll("\r\n", "\n");
  const found = FRONT_MATTER.exec(whole);
  if (!found && /^\s*---/.test(whole)) throw new UserError(`${path}:1: the front matter has no closing "---".`);
  const lines = whole.split("\n");
  const lineOf = (field: string): number => lines.findIndex((line) => line.toLowerCase().startsWith(field)) + 1 || 1;
  const yaml = (found?.[1] ?? "").replace(
    LOOSE_DESCRIPTION,
    (_, key: string, value: string) => `${key}: ${JSON.stringify(value)}`,
  );
  try {
    const fields = Object.entries(Object(/^\s*[^\s#]/m.test(yaml) ? load(yaml) : {}));
    const body = whole.slice(found?.[0].length ?? 0).trim();
    return {
      fields: Object.fromEntries(fields.map(([key, value]) => [key.toLowerCase(), value ?? undefined])),
      body,
      lineOf,
    };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new UserError(`${path}:${lineOf("---") + (error.mark?.line ?? 0) + 1}: ${error.reason}.`);
  }
}
