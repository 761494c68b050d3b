import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSecret, mayHoldToken } from "../../src/workspace/guard/secrets";
import { credentialsIn } from "../../src/workspace/secrets/secret-files";
import { COMMIT, captured, fixture, read, search } from "./fixture";

test("secret files are told by their path, in any case", () => {
  const secret = `.env api/.ENV.Local .envrc prod.env examples/.env .envs/.production/.django .ssh/config id_ed25519
    tls/server.key privkey.pem example.com.key a.P12 .netrc .pypirc service-account-1.json terraform.tfstate
    ca.key root-ca.key cert.key certificate.key terraform.tfstate.1700000000.backup prod.env.bak id_rsa.old server.key~`;
  const ordinary = `.env.example .env.local.sample .ENV.Template example.env src/env.ts environment.js id_rsa.pub
    cacert.pem public.key keys.js credentials.ts .npmrc vite-env.d.ts ca.pem cert.pem.bak .env.example.orig notes.bak`;
  expect(secret.split(/\s+/).filter((path) => !isSecret(path))).toEqual([]);
  expect(ordinary.split(/\s+/).filter(isSecret)).toEqual([]);
  expect(mayHoldToken(".npmrc.bak")).toBe(true);
});

test.each([
  ["TOKEN=marker-in-env\r\nHOST=localhost\r\nNODE_ENV=development\r\nPORT=3000", ["marker-in-env"]],
  ["export API_KEY = \"two words here\" # note\nDB_PASS='s3cr3t#value'", ["two words here", "s3cr3t#value"]],
  ["DATABASE_URL=postgres://app:hunter2hunter2@db/app\nURL=https://example.com/api", ["hunter2hunter2"]],
  ["DB_PASSWORD=postgres\nSECRET=\nKEY=$OTHER_VARIABLE\nSSL_KEY=./tls/dev.key\nAUTHOR=Somebody", []],
  ["STRIPE=sk_0123456789abcdefghijklmn", ["sk_0123456789abcdefghijklmn"]],
  ["//registry.example.com/:_authToken=marker-in-npmrc", ["marker-in-npmrc"]],
  ['{"type":"service_account","client_secret":"marker-in-json"}', ["marker-in-json"]],
  [`-----BEGIN PRIVATE KEY-----\r\n${"Ab1+".repeat(16)}\r\n-----END PRIVATE KEY-----`, ["Ab1+".repeat(16)]],
])("the credentials in %j", (text, values) => {
  expect(credentialsIn(text)).toEqual(values);
});

const PROJECT = {
  ".gitignore": ".env\nprivate/\n",
  ".env": "TOKEN=marker-ignored\n",
  ".env.example": "TOKEN=\n",
  "api/.env.production": "TOKEN=marker-tracked\n",
  ".npmrc": "_authToken=marker-in-npmrc\n",
  "api/.npmrc": "_authToken=$NPM_TOKEN\n",
  "private/test.json": '{ "password": "marker-shared" }',
};

test("a secret reaches no listing, search, copy, store or history", async () => {
  const f = fixture(PROJECT);
  f.sh(`ln -s .env alias; ${COMMIT}`);
  const { workspace, snapshot, copy } = await f.start();
  const secrets = [".env", ".npmrc", "alias", "api/.env.production"];
  expect(snapshot.withheld).toEqual(secrets);
  for (const path of secrets) {
    await expect(workspace.live.read(path), path).rejects.toThrow("secret");
    await expect(search(workspace.live, ".", { path }), path).rejects.toThrow("secret");
    await expect(workspace.history.log({ path, limit: 5 }), path).rejects.toThrow("secret");
    await expect(workspace.history.blame({ path }), path).rejects.toThrow("secret");
  }
  expect(await search(workspace.live, "marker")).toEqual([]);
  expect(await workspace.history.log({ limit: 5 })).not.toContain("production");
  expect(
    await f.command(copy, "git cat-file --batch-all-objects --batch; grep -r '' . --exclude-dir=.git"),
  ).not.toContain("marker");

  await f.command(copy, "echo made > api/.env.test; echo made > server.key; echo _authToken=made >> api/.npmrc");
  expect([await captured(copy), await search(copy, "made")]).toEqual([[], []]);
  expect(await copy.list({})).toEqual([".env.example", ".gitignore"]);
  const masker = await workspace.scanSecrets();
  expect(masker.mask("marker-ignored marker-in-npmrc marker-tracked")).not.toContain("marker");
});

test("a shared secret is there for commands alone, and only while the copy is held", async () => {
  const f = fixture(PROJECT);
  const { workspace, copy } = await f.start({ shareSecrets: [".env*", "private/*.json"] });
  expect(await f.command(copy, "cat .env private/*; ls -A api")).toMatch(/marker-ignored.*marker-shared.*}\.npmrc\n$/s);
  await f.command(copy, "rm .gitignore; echo more >> .env; ln -s private/test.json alias");
  for (const path of [".env", "private/test.json", "alias"]) await expect(copy.read(path)).rejects.toThrow("secret");
  expect(await read(copy, ".env.example")).toBe("TOKEN=\n");
  expect([await captured(copy), await search(copy, "marker")]).toEqual([["D .gitignore"], []]);
  expect((await workspace.scanSecrets()).mask("marker-shared")).not.toContain("marker");
  await copy.release();
  expect([".env", "private"].filter((path) => fs.existsSync(join(copy.root, path)))).toEqual([]);
});

test("commands get each example as a .env, which is neither captured nor named as dropped", async () => {
  const f = fixture({
    ".env": "NAME=marker\n",
    ".env.example": "\uFEFFNAME=example\r\n",
    ".env.sample": "NAME=second\n",
    "api/.env.template": "NAME=api\n",
    "web/.env": "NAME=shared\n",
    "web/.env.sample": "NAME=web\n",
  });
  f.sh(`mkdir linked; ln -s "$PWD/.env" linked/.env.example`);
  const { copy } = await f.start({ shareSecrets: ["web/.env"] });
  const shown = await f.command(copy, "cat .env */.env; git status --short; echo MORE=1 >> .env");
  expect(shown).toBe("NAME=example\nNAME=api\nNAME=shared\n");
  expect([await captured(copy), await copy.listDropped([], [])]).toEqual([[], []]);
});

test("a tracked fixture with a secret file's name is an ordinary file, and an untracked one stays secret", async () => {
  const f = fixture({ "test/fixtures/basic.env": "A=1\nTOKEN=marker-in-fixture\n", "infra/test/.env": "B=1\n" });
  f.sh(`${COMMIT}; echo C=1 > test/fixtures/mine.env`);
  expect(await read((await f.open()).live, "test/fixtures/basic.env")).toContain("A=1");
  const { workspace, snapshot, copy } = await f.start();
  expect(snapshot.withheld).toEqual(["infra/test/.env", "test/fixtures/mine.env"]);
  await expect(copy.read("test/fixtures/mine.env")).rejects.toThrow("secret");
  await f.command(copy, "echo A=2 >> test/fixtures/basic.env");
  expect(await read(copy, "test/fixtures/basic.env")).toMatch(/A=1.*A=2/s);
  expect(await captured(copy)).toEqual([expect.stringContaining("test/fixtures/basic.env")]);
  expect((await workspace.scanSecrets()).mask("marker-in-fixture")).not.toContain("marker");
});
