import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk/client";
import { getAwsRegion } from "../clouds";
import type { Model } from "../model";
import type { Endpoint } from "../provider";
import { createModel, QUIET_CLIENT, withoutCustomHeaders } from "./messages";

/** With no key, requests are signed with the credentials that AWS's own tools would find. */
export async function connect(endpoint: Endpoint): Promise<Model> {
  const { address, key = "", env = {} } = endpoint;
  const client = new AnthropicBedrock({ ...QUIET_CLIENT, baseURL: address, apiKey: key, awsRegion: getAwsRegion(env) });
  return createModel(withoutCustomHeaders(client).messages, endpoint);
}
