import type { Tier } from "../run/schema/settings";
import { findAzureAddress, findBedrockAddress, findFoundryAddress, findVertexAddress } from "./clouds";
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

/** Claude on another cloud, which cannot be asked for its models. */
function claudeOn(load: () => Promise<Pick<Adapter, "connect">>, prefix = ""): Adapter & Pick<Provider, "defaults"> {
  const defaults = tiers(prefix + CLAUDE.strong, prefix + CLAUDE.standard, prefix + CLAUDE.cheap);
  return {
    defaults,
    connect: async (endpoint) => (await load()).connect(endpoint),
    list: async () => [...new Set(Object.values(defaults))].map((id) => ({ id })),
  };
}

/** A second attempt at a task goes to the strong model. */
function tiers(strong: string, standard: string, cheap: string): Record<Tier, string> {
  return { strong, standard, cheap, fallback: strong };
}

// Opus 5.6 costs the same as 5.5, but refuses organisations that do not keep their data for 30 days.
const CLAUDE = tiers("claude-opus-5-5", "claude-sonnet-5-6", "claude-haiku-5-5");

export const PROVIDERS: Provider[] = [
  {
    name: "anthropic",
    label: "Anthropic",
    address: "https://api.anthropic.com",
    addressVariable: "ANTHROPIC_BASE_URL",
    keyVariable: "ANTHROPIC_API_KEY",
    needsKey: true,
    defaults: CLAUDE,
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
    name: "bedrock",
    label: "Amazon Bedrock",
    findAddress: findBedrockAddress,
    addressVariable: "ANTHROPIC_BEDROCK_BASE_URL",
    keyVariable: "AWS_BEARER_TOKEN_BEDROCK",
    needsKey: false,
    catalogue: "aws",
    ...claudeOn(() => import("./anthropic/bedrock"), "global.anthropic."),
  },
  {
    name: "vertex",
    label: "Google Vertex AI",
    findAddress: findVertexAddress,
    addressVariable: "ANTHROPIC_VERTEX_BASE_URL",
    keyVariable: "CLOUDSDK_AUTH_ACCESS_TOKEN",
    needsKey: false,
    catalogue: "google",
    ...claudeOn(() => import("./anthropic/vertex")),
  },
  {
    name: "foundry",
    label: "Microsoft Foundry",
    findAddress: findFoundryAddress,
    addressVariable: "ANTHROPIC_FOUNDRY_BASE_URL",
    keyVariable: "ANTHROPIC_FOUNDRY_API_KEY",
    needsKey: true,
    catalogue: "azure",
    ...claudeOn(() => import("./anthropic/foundry")),
  },
  {
    name: "azure",
    label: "Azure OpenAI",
    findAddress: findAzureAddress,
    addressVariable: "AZURE_OPENAI_BASE_URL",
    keyVariable: "AZURE_OPENAI_API_KEY",
    needsKey: true,
    catalogue: "azure",
    defaults: {},
    ...lazy(() => import("./openai/responses")),
    // Azure knows many models that the resource has not deployed.
    confirmModel: undefined,
  },
  {
    name: "gemini",
    label: "Gemini",
    address: "https://generativelanguage.googleapis.com",
    addressVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariable: "GEMINI_API_KEY",
    needsKey: true,
    catalogue: "google",
    defaults: {},
    ...lazy(() => import("./gemini/generate")),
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
    catalogue: "deepseek",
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
