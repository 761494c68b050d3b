import { createHash } from "node:crypto";
import { text } from "node:stream/consumers";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { hostServer } from "../sandbox/support";
import { createGreeter } from "./modern-server.mjs";

/** An MCP server over HTTP with an authorization server of its own, whose user agrees at once on a page at `pageHost`. */
export async function startProtectedServer(pageHost = "127.0.0.1") {
  const mcp = createMcpHandler(createGreeter, { legacy: "reject" });
  const grants = [];
  let challenge: string;
  let token: string;

  function issueToken(form) {
    const verified =
      createHash("sha256")
        .update(`${form.get("code_verifier")}`)
        .digest("base64url") === challenge;
    if (form.get("refresh_token") !== "renew" && !(form.get("code") === "granted" && verified))
      return Response.json({ error: "invalid_grant" }, { status: 400 });
    token = `token-${grants.push(form.get("grant_type"))}`;
    return Response.json({ access_token: token, refresh_token: "renew", token_type: "Bearer" });
  }

  async function respond(request: Request) {
    const { origin, port, pathname, searchParams } = new URL(request.url);
    switch (pathname) {
      case "/about":
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case "/.well-known/oauth-authorization-server":
        return Response.json({
          issuer: origin,
          authorization_endpoint: `http://${pageHost}:${port}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
        });
      case "/register":
        return Response.json({ ...(await request.json()), client_id: "crewboard" }, { status: 201 });
      case "/authorize":
        challenge = searchParams.get("code_challenge");
        return Response.redirect(`${searchParams.get("redirect_uri")}?code=granted&state=${searchParams.get("state")}`);
      case "/token":
        return issueToken(new URLSearchParams(await request.text()));
      default: {
        if (token && request.headers.get("authorization") === `Bearer ${token}`) return mcp.fetch(request);
        const headers = { "www-authenticate": `Bearer resource_metadata="${origin}/about"` };
        return new Response(null, { status: 401, headers });
      }
    }
  }

  const { host } = await hostServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = (await text(incoming)) || undefined;
    const response = await respond(new Request(`http://${headers.host}${url}`, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
  });
  const expire = () => {
    token = "";
  };
  return { url: `http://${host}/mcp`, grants, expire };
}
