import * as z from "zod";
import { Refusal } from "../run/errors";
import type { Waiter } from "../run/journal";
import type { Image, ToolSpec } from "../run/schema/conversation";
import type { EventBody } from "../run/schema/events";
import { describeFaults } from "../run/schema/parse";
import { parseInput } from "./input";

export interface Output {
  /** What the model reads. */
  text: string;
  images?: Image[];
  failed?: boolean;
  /** A command exited with another code than 0, which is an ordinary result. */
  nonzero?: boolean;
  /** The files that the call changed. */
  changed?: string[];
  /** The agent's work is over. */
  ends?: boolean;
}

export interface Call extends Waiter {
  /** An earlier call of the same reply failed or exited non-zero, and the model has not seen that yet. */
  followsFailure: boolean;
  /** What this very call passed to `mark` before a crash cut it off. */
  memo?: string;
  /** Call this just before doing what must not be done twice. */
  mark(memo: string): void;
  /** Shows output to the user as it comes. */
  stream(text: string): void;
  /** Records the events and the result as one, so that no crash can part them. Return what it gives. */
  conclude(events: EventBody[], output: Output | string): Output;
}

/** `Context` is what the tool needs of the agent that has it. Throw a `Refusal` when the model must act. */
export interface Tool<Context> {
  name: string;
  spec(): ToolSpec;
  /** What the call does, in a few words for people. */
  label(input: unknown): string;
  run(input: unknown, context: Context, call: Call): Promise<Output | string>;
  /** It changes nothing and uses only the signal of its call, so several such calls can run side by side. */
  readsOnly?: boolean;
  /** For a tool that cannot cheaply tell what it changed. It is asked only when a call looks like a repeat. */
  changed?(context: Context): Promise<string[]>;
}

interface Definition<Input, Context> extends Pick<Tool<Context>, "name" | "readsOnly" | "changed"> {
  /** Says when to use it. Every worker pays for these words in every request. */
  description: string;
  input: z.ZodType<Input>;
  streams?: ToolSpec["streams"];
  label(input: Input): string;
  run(input: Input, context: Context, call: Call): Promise<Output | string> | Output | string;
}

/** Validation happens here, so the model is not sent what it does not need to write a call. */
const UNSENT = new Set([
  "$schema",
  "default",
  "maximum",
  "minimum",
  "exclusiveMinimum",
  "maxLength",
  "minLength",
  "minItems",
  "maxItems",
  "propertyNames",
  "pattern",
]);

function toJsonSchema(input: z.ZodType): ToolSpec["schema"] {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema }) => {
      for (const keyword of UNSENT) delete jsonSchema[keyword];
    },
  });
  return schema;
}

export function defineTool<Input, Context>(definition: Definition<Input, Context>): Tool<Context> {
  const { name, description, input: shape, streams, readsOnly, changed } = definition;
  let spec: ToolSpec | undefined;
  return {
    name,
    readsOnly,
    changed,
    spec() {
      spec ??= { name, description, schema: toJsonSchema(shape), streams };
      return spec;
    },
    label(input) {
      const parsed = parseInput(shape, input);
      return parsed.success ? definition.label(parsed.data) : name;
    },
    async run(input, context, call) {
      const parsed = parseInput(shape, input);
      if (parsed.success) return definition.run(parsed.data, context, call);
      const fault = typeof input === "string" ? "it is not a JSON object" : describeFaults(parsed.error);
      throw new Refusal(`The input of ${name} is wrong: ${fault}. Call it again as its schema says.`);
    },
  };
}
