import { randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { UserError } from "../../run/errors";
import type { LoginFile } from "../../store/logins";
import type { Launch } from "./definition";

interface Grant {
  /** A definition may take its address from a variable, and the tokens are for this one alone. */
  serverUrl: string;
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** Statuses that say nothing of whether the server wants a sign-in. */
const NOT_REACHED = [404, 407, 502, 503, 504];

export interface Browser {
  open(url: string): void;
  signal: AbortSignal;
}

/** Only tokens are worth a write, so a sign-in that is abandoned leaves the last one as it was. */
function createProvider(grant: Grant, login: LoginFile, redirect: (url: URL) => void): OAuthClientProvider {
  let verifier = "";
  return {
    redirectUrl: grant.redirectUrl,
    clientMetadata: {
      client_name: "Crewboard",
      redirect_uris: [grant.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => grant.client,
    saveClientInformation(client) {
      grant.client = client;
    },
    discoveryState: () => grant.discovery,
    saveDiscoveryState(discovery) {
      grant.discovery = discovery;
    },
    tokens: () => grant.tokens,
    saveTokens(tokens) {
      grant.tokens = tokens;
      return login.save({ ...login.read(), oauth: grant });
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(text) {
      verifier = text;
    },
    redirectToAuthorization: redirect,
  };
}

/** For a run, which renews the user's tokens but opens no browser. Undefined if they have not signed in. */
export function openSavedGrant(serverUrl: URL, login: LoginFile): OAuthClientProvider | undefined {
  function readGrant(): Grant | undefined {
    const { oauth } = login.read<Grant>();
    return oauth?.serverUrl === serverUrl.href ? oauth : undefined;
  }
  const grant = readGrant();
  // Another run may have renewed the tokens since, and a refresh token is often good only once.
  return grant && { ...createProvider(grant, login, () => {}), tokens: () => readGrant()?.tokens };
}

export function listSavedTokens(login: LoginFile): string[] {
  const tokens = login.read<Grant>().oauth?.tokens;
  return [tokens?.access_token, tokens?.refresh_token].flatMap((token) => token ?? []);
}

/** Any page can send the browser to this port, so only the answer with this sign-in's `state` counts. */
async function receiveRedirect(server: Server, state: string, signal: AbortSignal): Promise<URLSearchParams> {
  for await (const event of on(server, "request", { signal })) {
    const [request, response] = event as [IncomingMessage, ServerResponse];
    const { searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    const isAnswer = searchParams.get("state") === state;
    response.writeHead(isAnswer ? 200 : 404, { "content-type": "text/plain", connection: "close" });
    response.end(isAnswer ? "Crewboard has the answer. You can close this page." : "");
    if (isAnswer) return searchParams;
  }
  throw new Error("The server for the browser's answer has closed.");
}

/** Gives false if the server lets anyone in. */
export async function signInWithOAuth(launch: Extract<Launch, { url: URL }>, browser: Browser): Promise<boolean> {
  const { type, url: serverUrl, login } = launch;
  const refusal = await fetch(serverUrl, { method: type === "sse" ? "GET" : "POST", signal: browser.signal });
  await refusal.body?.cancel();
  if (NOT_REACHED.includes(refusal.status))
    throw new UserError(`Its address answers with the status ${refusal.status}. Check its "url".`);
  if (refusal.status !== 401) return false;
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
  const options = { serverUrl, resourceMetadataUrl, scope };

  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const redirectUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
    const state = randomUUID();
    function redirect(url: URL): void {
      if (!/^https?:$/.test(url.protocol)) throw new UserError("The server's sign-in page is not a web address.");
      browser.open(url.href);
    }
    const provider = {
      ...createProvider({ serverUrl: serverUrl.href, redirectUrl }, login, redirect),
      state: () => state,
    };
    const [answer] = await Promise.all([receiveRedirect(server, state, browser.signal), auth(provider, options)]);
    const authorizationCode = answer.get("code");
    if (!authorizationCode) throw new UserError(`The sign-in was refused (${answer.get("error")}).`);
    await auth(provider, { ...options, authorizationCode, iss: answer.get("iss") ?? undefined });
    return true;
  } finally {
    server.close();
  }
}
