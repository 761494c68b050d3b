import * as z from "zod";

// The provider-neutral form of what passes between an agent and its model.

export const Image = z.object({
  media_type: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  /** Base64. */
  data: z.string(),
});
export type Image = z.infer<typeof Image>;

export const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  /** A JSON schema of an object. */
  schema: z.record(z.string(), z.unknown()),
  /** The field of its input that the user reads while the model writes it. */
  streams: z.string().optional(),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

/** `input` is whatever the model sent; where that was not JSON, it is the text as it came. */
export const ToolCall = z.object({ id: z.string(), name: z.string(), input: z.unknown() });
export type ToolCall = z.infer<typeof ToolCall>;

export const ToolResult = z.object({
  call: z.string(),
  text: z.string(),
  failed: z.boolean(),
  images: z.array(Image).optional(),
});
export type ToolResult = z.infer<typeof ToolResult>;

export const Reply = z.object({
  text: z.string(),
  /** The model's reasoning or narration, for people to read. */
  thinking: z.string().optional(),
  calls: z.array(ToolCall),
  /** The reply as one API gave it. Only that API's adapter reads it, to send it back unchanged. */
  raw: z.object({ api: z.string(), content: z.unknown() }).optional(),
});
export type Reply = z.infer<typeof Reply>;

export const Turn = z.discriminatedUnion("role", [
  z.object({
    role: z.literal("user"),
    results: z.array(ToolResult),
    texts: z.array(z.string()),
    images: z.array(Image),
  }),
  Reply.extend({ role: z.literal("assistant") }),
]);
export type Turn = z.infer<typeof Turn>;

/** Tokens. `input` counts only what was neither read from the prompt cache nor written to it. */
export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number(),
  cache_write: z.number(),
  /** Counted by Crewboard, because the service did not say. */
  estimated: z.boolean().optional(),
  /** What the service says that the request cost, if it does. */
  billed_usd: z.number().optional(),
  /** For a replay, which costs nothing: what its recording estimates that the reply would cost from a real model. */
  replayed_usd: z.number().optional(),
});
export type Usage = z.infer<typeof Usage>;

export function countTokens(usage: Usage): number {
  return usage.input + usage.output + usage.cache_read + usage.cache_write;
}
