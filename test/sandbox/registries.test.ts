import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readRegistries, readRegistryAccess } from "../../src/sandbox/host/registries";
import { put } from "./support";

function read(files, env = {}, reader = readRegistries) {
  const home = fs.mkdtempSync(join(tmpdir(), "sandbox-home-"));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  for (const [path, text] of Object.entries(files)) put(join(home, path), text);
  return reader({ PATH: home, GOENV: join(home, "go.env"), ...env }, home);
}

const LOGIN = "me:marker@";

// Each row: files, variables, the hosts that they add, and whether they replace a default.
test.each([
  [
    { ".npmrc": "\uFEFFregistry = https://a.test/npm/\r\n; note\r\n//a.test/:_authToken=marker\r\n" },
    {},
    ["a.test:443"],
    true,
  ],
  [
    { ".npmrc": "@team:registry=https://a.test:8443\n# registry=https://old.test\n_auth=marker" },
    {},
    ["a.test:8443"],
    false,
  ],
  [{ ".npmrc": "registry=https://old.test" }, { NPM_CONFIG_REGISTRY: `http://${LOGIN}a.test` }, ["a.test:80"], true],
  [{ ".yarnrc": '# note\nregistry "https://a.test"\n' }, {}, ["a.test:443"], false],
  [{ ".yarnrc.yml": "npmRegistryServer: https://a.test\nnpmAuthToken: marker\n" }, {}, ["a.test:443"], false],
  [{ ".pip/pip.conf": `[global]\r\nIndex_URL: https://${LOGIN}a.test/simple\r\n` }, {}, ["a.test:443"], true],
  [
    { ".config/pip/pip.conf": "[install]\nextra-index-url =\n  https://a.test/x\n  https://b.test/x\n" },
    {},
    ["a.test:443", "b.test:443"],
    false,
  ],
  [{}, { PIP_INDEX_URL: `https://${LOGIN}a.test/simple`, UV_INDEX_A_PASSWORD: "marker" }, ["a.test:443"], true],
  [{ ".config/uv/uv.toml": `[[index]]\nurl = "https://${LOGIN}a.test/simple"\n` }, {}, ["a.test:443"], false],
  [{ "go.env": `GOPROXY=https://${LOGIN}a.test|https://b.test,direct\n` }, {}, ["a.test:443", "b.test:443"], true],
  [
    {
      ".cargo/config.toml":
        '[source.crates-io]\nreplace-with = "a"\n[registries.a]\nindex = "sparse+https://a.test/"\ntoken = "marker"\n',
    },
    {},
    ["a.test:443"],
    true,
  ],
  [
    {
      ".m2/settings.xml": `<settings><!-- <mirror><url>https://old.test</url></mirror> -->\r
        <mirror><id>a</id><mirrorOf>*</mirrorOf><url>https://a.test</url></mirror>\r
        <server><id>a</id><password>marker</password></server></settings>`,
    },
    {},
    ["a.test:443"],
    true,
  ],
])("a registry's address is carried over, and no token: %#", async (files, env, hosts, replaces) => {
  const defaults = (await read({})).registryHosts;
  const { registryHosts, ...given } = await read(files, env);
  expect(registryHosts.filter((host) => !defaults.includes(host))).toEqual(hosts);
  expect(defaults.some((host) => !registryHosts.includes(host))).toBe(replaces);
  expect(JSON.stringify(given)).toContain("a.test");
  expect(JSON.stringify(given)).not.toContain("marker");
});

test("certificate settings are carried over", async () => {
  const { homeFiles } = await read({ ".npmrc": "cafile=/etc/company.pem" }, { PIP_CERT: "/etc/company.pem" });
  expect(homeFiles[".npmrc"]).toBe("cafile=/etc/company.pem\n");
  expect(homeFiles[".config/pip/pip.conf"]).toContain("cert=/etc/company.pem\n");
});

test("a broken settings file is named, and not quoted", async () => {
  const error = await read({ ".cargo/config.toml": 'token = "marker' }).catch((thrown) => thrown);
  expect(error.message).toMatch(/config\.toml cannot be read/);
  expect(error.message).not.toContain("marker");
});

const BASIC = `Basic ${btoa("me:marker")}`;

test.each([
  [
    { ".npmrc": "//registry.npmjs.org/:_authToken=marker\r\n//b.test/:_authToken=x" },
    "registry.npmjs.org/",
    "Bearer marker",
  ],
  [{ ".npmrc": `@a:registry=https://a.test/npm/\n//a.test/npm:_auth="${btoa("me:marker")}"` }, "a.test/npm/", BASIC],
  [
    { ".npmrc": `registry=https://a.test\n//a.test/:username=me\n//a.test/:_password=${btoa("marker")}` },
    "a.test/",
    BASIC,
  ],
  [{ ".yarnrc.yml": "npmRegistryServer: https://a.test\nnpmAuthToken: marker\n" }, "a.test/", "Bearer marker"],
  [{ ".pip/pip.conf": "[global]\nindex-url = https://me:m%61rker@a.test/py/simple" }, "a.test/py/", BASIC],
  [{ "go.env": `GOPROXY=https://${LOGIN}a.test/go,direct` }, "a.test/go/", BASIC],
])("a login is kept for the proxy, with the address that it is for: %#", async (files, address, authorization) => {
  const url = `https://${address}`;
  const guarded = expect.arrayContaining([new URL(url).origin]);
  expect(await read(files, {}, readRegistryAccess)).toEqual({ guarded, logins: [{ url, authorization }] });
});

test("npm's public registry is guarded with no login", async () => {
  expect((await read({}, {}, readRegistryAccess)).guarded).toContain("https://registry.npmjs.org");
});
