import * as z from "zod";
import type { Failure } from "../model";
import type { Endpoint } from "../provider";

const Loaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })) });

/** Undefined if Ollama does not say, as an old version or a gateway does not. */
async function readContextTokens({ address, key, model }: Endpoint, signal: AbortSignal): Promise<number | undefined> {
  const api = `${address.replace(/\/v1$/, "")}/api`;
  const headers: Record<string, string> = key ? { Authorization: `Bearer ${key}` } : {};
  async function readLoaded(): Promise<z.infer<typeof Loaded>["models"][number] | undefined> {
    const { models } = Loaded.parse(await (await fetch(`${api}/ps`, { headers, signal })).json());
    return models.find(({ name }) => [model, `${model}:latest`].some((id) => id.toLowerCase() === name.toLowerCase()));
  }
  const loaded = await readLoaded();
  if (loaded) return loaded.context_length;
  // A model has a context only once it is loaded, which a request with no prompt does.
  const body = JSON.stringify({ model, stream: false });
  await (await fetch(`${api}/generate`, { method: "POST", headers, body, signal })).arrayBuffer();
  return (await readLoaded())?.context_length;
}

/** Ollama cuts a prompt to its context and answers all the same, so it must have what Crewboard counts on. */
export async function findContextFailure(
  endpoint: Endpoint,
  needed: number,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const tokens = await readContextTokens(endpoint, signal).catch(() => signal.throwIfAborted());
  if (!tokens || tokens >= needed) return undefined;
  const cause = `Ollama gives ${endpoint.model} a context of ${tokens} tokens, and would cut longer prompts unseen.`;
  const advice = `Start it with OLLAMA_CONTEXT_LENGTH=${needed}, or set context_tokens to what it has.`;
  return { kind: "account", message: `${cause} ${advice}` };
}
