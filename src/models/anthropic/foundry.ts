import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import type { Model } from "../model";
import type { Endpoint } from "../provider";
import { createModel, QUIET_CLIENT, withoutCustomHeaders } from "./messages";

export async function connect(endpoint: Endpoint): Promise<Model> {
  const client = new AnthropicFoundry({
    ...QUIET_CLIENT,
    baseURL: endpoint.address.replace(/\/v1$/, ""),
    apiKey: endpoint.key,
    // The address names the resource. Left out, this would be read from a variable, and clash with it.
    resource: "",
  });
  return createModel(withoutCustomHeaders(client).messages, endpoint);
}
