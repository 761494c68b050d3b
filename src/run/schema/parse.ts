import * as z from "zod";
import { UserError } from "../errors";

/** What is wrong with a value, on one line, with the path to each fault. */
export function describeFaults(error: z.ZodError): string {
  return error.issues
    .slice(0, 8)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

/** For what a user wrote. `source` names the place, such as a file. */
export function parseUserInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  source: string,
): z.infer<Schema> {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new UserError(`Correct ${source}: ${describeFaults(parsed.error)}.`);
  return parsed.data;
}

/** One member of a union that is told apart by `type`. */
export function typed<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape });
}
