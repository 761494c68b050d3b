import { existsSync, readFileSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import type * as z from "zod";
import { errorMessage, UserError } from "../../run/errors";
import { parseUserInput } from "../../run/schema/parse";
import { decode } from "../../text/encoding";

/** `name` is what the user calls the file. */
export function readText(file: string, name = file): string {
  try {
    const text = decode(readFileSync(file));
    if (text === undefined) throw new Error("it is not text; save it as UTF-8");
    return text;
  } catch (cause) {
    throw new UserError(`Cannot read ${name}: ${existsSync(file) ? errorMessage(cause) : "there is no such file"}.`, {
      cause,
    });
  }
}

/** JSON as people write it, with comments and trailing commas. An empty file is an empty object. */
export function readJson<Schema extends z.ZodType>(file: string, schema: Schema, name = file): z.infer<Schema> {
  const text = readText(file, name);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = errors;
  if (!fault) return parseUserInput(schema, value ?? {}, name);
  const line = text.slice(0, fault.offset).split("\n").length;
  const words = printParseErrorCode(fault.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw new UserError(`Correct ${name}, line ${line}: ${words}.`);
}
