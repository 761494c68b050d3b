import { createHash } from "node:crypto";
import type { ToolSpec } from "../../run/schema/conversation";
import { truncateMiddle } from "../../text/truncate";

// One name or schema that a model's API refuses would fail every request of the agent that has it.

type Schema = Record<string, unknown>;

const LONGEST_NAME = 64;
const DESCRIPTION_CHARACTERS = 1_024;
const COMBINERS = ["allOf", "anyOf", "oneOf"];
const SUBSCHEMA_KEYWORDS = [...COMBINERS, "items", "prefixItems", "additionalProperties", "not"];
const SCHEMA_MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions"];

const isSchema = (value: unknown): value is Schema => typeof value === "object" && !!value && !Array.isArray(value);

/** It depends on nothing but its arguments, so a resumed conversation finds its tools under the same names. */
function safeName(wanted: string, identity: string, forbidden: RegExp): string {
  const safe = wanted.replace(forbidden, "_");
  if (safe === identity && safe && safe.length <= LONGEST_NAME) return safe;
  return `${safe.slice(0, LONGEST_NAME - 9)}_${createHash("sha256").update(identity).digest("hex").slice(0, 8)}`;
}

/** Drops or rewrites what only older drafts of JSON Schema allow. The server still validates the input. */
function modernizeSchema(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(modernizeSchema);
  if (!isSchema(value)) return value;
  const { $schema: _, $id: __, ...schema } = value;
  if (Array.isArray(schema.items)) schema.items = schema.items.length > 0 ? { anyOf: schema.items } : {};
  if ([schema.type].flat().includes("array")) schema.items ??= {};
  for (const keyword of ["required", "exclusiveMinimum", "exclusiveMaximum"])
    if (typeof schema[keyword] === "boolean") delete schema[keyword];
  for (const keyword of SUBSCHEMA_KEYWORDS) if (keyword in schema) schema[keyword] = modernizeSchema(schema[keyword]);
  for (const keyword of SCHEMA_MAP_KEYWORDS) {
    const named = schema[keyword];
    if (isSchema(named))
      schema[keyword] = Object.fromEntries(
        Object.entries(named).map(([name, inner]) => [name, modernizeSchema(inner)]),
      );
  }
  return schema;
}

/** `fields` gives the server's own name for each field of the spec. */
export function toToolSpec(
  server: string,
  tool: { name: string; description?: string; inputSchema: unknown },
): { spec: ToolSpec; fields: Map<string, string> } {
  const root = modernizeSchema(tool.inputSchema) as Schema;
  // The APIs take only a plain object at the top, so the fields of its alternatives are laid side by side.
  const parts = [root, ...COMBINERS.flatMap((keyword) => root[keyword] ?? []).filter(isSchema)];
  const entries = parts.flatMap(({ properties }) => (isSchema(properties) ? Object.entries(properties) : []));
  const field = (name: string): string => safeName(name, name, /[^\w.-]/g);
  const schema: Schema = {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, inner]) => [field(name), inner])),
  };
  if (Array.isArray(root.required)) schema.required = root.required.map(String).map(field);
  for (const keyword of ["$defs", "definitions"]) {
    if (root[keyword]) schema[keyword] = root[keyword];
  }
  const name = `mcp__${server}__${tool.name}`;
  const isAmbiguous = /__|_$/.test(server);
  return {
    spec: {
      name: safeName(name, isAmbiguous ? `${server}/${tool.name}` : name, /[^\w-]/g),
      description: truncateMiddle(tool.description?.trim() || tool.name, DESCRIPTION_CHARACTERS),
      schema,
    },
    fields: new Map(entries.map(([name]) => [field(name), name])),
  };
}
