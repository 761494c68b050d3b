import type * as z from "zod";

/** A list in a string can itself hold a number in a string. */
const MOST_PASSES = 3;

/** Many models write null for a field that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  return JSON.parse(JSON.stringify(input ?? {}), (_, value: unknown) => value ?? undefined);
}

function parseIfJson(text: string): unknown {
  try {
    return withoutNulls(JSON.parse(text));
  } catch {
    return text;
  }
}

/** Replaces a string at this path by the JSON that it holds. */
function unquote(value: unknown, [key, ...rest]: readonly PropertyKey[]): unknown {
  if (key === undefined) return typeof value === "string" ? parseIfJson(value) : value;
  if (typeof value === "object" && value !== null) Reflect.set(value, key, unquote(Reflect.get(value, key), rest));
  return value;
}

/** Validates a call's input. Some models send a list or a number as a string of JSON, which is taken too. */
export function parseInput<Input>(shape: z.ZodType<Input>, given: unknown): z.ZodSafeParseResult<Input> {
  let input = withoutNulls(given);
  let result = shape.safeParse(input);
  for (let pass = 0; pass < MOST_PASSES && result.error; pass++) {
    const mistyped = result.error.issues.filter(({ code, path }) => code === "invalid_type" && path.length > 0);
    for (const { path } of mistyped) input = unquote(input, path);
    result = shape.safeParse(input);
  }
  return result;
}
