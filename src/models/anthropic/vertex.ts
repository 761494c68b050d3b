import { AnthropicVertex } from "@anthropic-ai/vertex-sdk/client";
import { OAuth2Client } from "google-auth-library";
import { getVertexRegion } from "../clouds";
import type { Model } from "../model";
import type { Endpoint } from "../provider";
import { createModel, QUIET_CLIENT, withoutCustomHeaders } from "./messages";

/** A key is an access token. With none, Google's application default credentials are used. */
export async function connect(endpoint: Endpoint): Promise<Model> {
  const { address, key, env = {} } = endpoint;
  const client = new AnthropicVertex({
    ...QUIET_CLIENT,
    baseURL: address,
    region: getVertexRegion(env),
    projectId: env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT || null,
    authClient: key ? new OAuth2Client({ credentials: { access_token: key } }) : undefined,
  });
  return createModel(withoutCustomHeaders(client).messages, endpoint);
}
