import type { Tier } from "../run/schema/settings";
import {
  DASHSCOPE,
  DEEPSEEK,
  type Dialect,
  LLAMA_CPP,
  LM_STUDIO,
  OLLAMA,
  OPENROUTER,
  STANDARD,
} from "./openai/chat-dialects";
import type { Adapter, Provider } from "./provider";

/** An adapter and its SDK load on first use. */
function lazy(load: () => Promise<Adapter>): Adapter {
  return {
    connect: async (endpoint) => (await load()).connect(endpoint),
    list: async (service, signal) => (await load()).list(service, signal),
    confirmModel: async (endpoint, signal) => (await load()).confirmModel?.(endpoint, signal) ?? false,
  };
}

function chat(dialect: Dialect): Adapter {
  return lazy(async () => (await import("./openai/chat")).chatAdapter(dialect));
}

/** A second attempt at a task goes to the strong model. */
function tiers(strong: string, standard: string, cheap: string): Record<Tier, string> {
  return { strong, standard, cheap, fallback: strong };
}

export const PROVIDERS: Provider[] = [
  {
    name: "anthropic",
    label: "Anthropic",
    address: "https://api.anthropic.com",
    addressVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
    needsKey: true,
    // Opus 5.6 costs the same as 5.5, but refuses organisations that do not keep their data for 30 days.
    defaults: tiers("claude-opus-5-5", "claude-sonnet-5-6", "claude-haiku-5-5"),
    ...lazy(() => import("./anthropic/messages")),
  },
  {
    name: "openai",
    label: "OpenAI",
    address: "https://api.openai.com/v1",
    addressVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
    needsKey: true,
    // The newest whose prices are known, so that the budget holds.
    defaults: tiers("gpt-6-astra", "gpt-6.1-sol", "gpt-6-luna"),
    ...lazy(() => import("./openai/responses")),
  },
  {
    name: "openai-compatible",
    label: "OpenAI-compatible server",
    addressVariable: "OPENAI_BASE_URL",
    keyVariable: "OPENAI_API_KEY",
    needsKey: false,
    defaults: {},
    ...chat(STANDARD),
  },
  {
    name: "ollama",
    label: "Ollama",
    address: "http://localhost:11434/v1",
    keyVariable: "OLLAMA_API_KEY",
    needsKey: false,
    defaults: {},
    ...chat(OLLAMA),
  },
  {
    name: "llama.cpp",
    label: "llama.cpp",
    address: "http://localhost:8080/v1",
    keyVariable: "LLAMA_API_KEY",
    needsKey: false,
    // The server answers with the model that it was started on, whatever the name.
    defaults: tiers("default", "default", "default"),
    ...chat(LLAMA_CPP),
  },
  {
    name: "lm-studio",
    label: "LM Studio",
    address: "http://localhost:1234/v1",
    keyVariable: "LM_API_TOKEN",
    needsKey: false,
    defaults: {},
    ...chat(LM_STUDIO),
  },
  {
    name: "openrouter",
    label: "OpenRouter",
    address: "https://openrouter.ai/api/v1",
    keyVariable: "OPENROUTER_API_KEY",
    needsKey: true,
    defaults: {},
    ...chat(OPENROUTER),
  },
  {
    name: "deepseek",
    label: "DeepSeek",
    address: "https://api.deepseek.com",
    keyVariable: "DEEPSEEK_API_KEY",
    needsKey: true,
    defaults: tiers("deepseek-v4-pro", "deepseek-flash", "deepseek-flash"),
    ...chat(DEEPSEEK),
  },
  {
    name: "dashscope",
    label: "DashScope",
    address: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    keyVariable: "DASHSCOPE_API_KEY",
    needsKey: true,
    defaults: {},
    ...chat(DASHSCOPE),
  },
];
