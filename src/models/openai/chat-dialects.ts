import type { Effort } from "../../run/schema/settings";

/** How one service's chat completions differ from the next one's. */
export interface Dialect {
  /** Guesses, since the API cannot be asked. The catalogue and the user's `context_tokens` and `max_output_tokens` win. */
  contextTokens: number;
  maxOutputTokens: number;
  /** For a server whose context its owner sets: how to raise it. */
  contextAdvice?: string;
  /** It drops what does not fit its context, and says nothing. Ollama's own API tells how large that is. */
  truncates?: boolean;
  /** It refuses an earlier reply that has no `reasoning_content`, even an empty one. */
  requiresReasoning?: boolean;
  /** Sent in place of `reasoning_effort`. */
  fields?(model: string, effort: Effort | undefined): object;
}

const LOCAL = { contextTokens: 32_768, maxOutputTokens: 8_192 };

export const STANDARD: Dialect = { contextTokens: 128_000, maxOutputTokens: 16_384 };

export const OLLAMA: Dialect = {
  ...LOCAL,
  contextAdvice: "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, 32768 at least.",
  truncates: true,
};

export const LLAMA_CPP: Dialect = {
  ...LOCAL,
  contextAdvice: "Start llama-server with a larger --ctx-size, 32768 at least.",
};

export const LM_STUDIO: Dialect = { ...LOCAL, contextAdvice: "Load the model with a longer context, 32768 at least." };

export const OPENROUTER: Dialect = {
  contextTokens: 200_000,
  maxOutputTokens: 32_000,
  fields: (model, effort) => ({
    ...(effort && { reasoning: { effort } }),
    // Claude caches a prompt only when asked to.
    ...(model.startsWith("anthropic/") && { cache_control: { type: "ephemeral" } }),
  }),
};

export const DEEPSEEK: Dialect = { contextTokens: 1_000_000, maxOutputTokens: 64_000, requiresReasoning: true };

export const DASHSCOPE: Dialect = {
  ...STANDARD,
  fields: (_model, effort) => (effort ? { enable_thinking: effort !== "low" } : {}),
};
