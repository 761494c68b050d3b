import { expect, test } from "vitest";
import { resolveServer } from "../../src/tools/mcp/definition";
import { openSavedGrant, signInWithOAuth } from "../../src/tools/mcp/oauth";
import { hostServer } from "../sandbox/support";
import { startProtectedServer } from "./protected-server";

function createLogin() {
  let saved = "{}";
  return {
    read: () => JSON.parse(saved),
    async save(login) {
      saved = JSON.stringify(login);
    },
  };
}

const signIn = (url, login) =>
  signInWithOAuth({ type: "http", url, headers: {}, login }, { open: fetch, signal: new AbortController().signal });

test("tokens are for the address that they were given for, and a run sees those that another has renewed", async () => {
  const url = new URL((await startProtectedServer()).url);
  const login = createLogin();
  expect(await signIn(url, login)).toBe(true);
  expect(openSavedGrant(new URL("/staging", url), login)).toBeUndefined();

  const [one, other] = [openSavedGrant(url, login), openSavedGrant(url, login)];
  await one.saveTokens({ access_token: "renewed", token_type: "Bearer" });
  expect(await other.tokens()).toMatchObject({ access_token: "renewed" });
});

test("a wrong address is not taken for a server that needs no sign-in", async () => {
  const { host } = await hostServer((_, response) => response.writeHead(404).end());
  await expect(signIn(new URL(`http://${host}/`), createLogin())).rejects.toThrow(/404.*"url"/);
});

test("the proxy's password, which a program is given, is one of its secrets", () => {
  const definition = { name: "demo", file: ".mcp.json", server: { command: "node" }, login: createLogin() };
  const { secrets } = resolveServer(definition, ".", { HTTPS_PROXY: "http://me:marker-proxy@127.0.0.1:1" });
  expect(secrets).toContain("marker-proxy");
});
