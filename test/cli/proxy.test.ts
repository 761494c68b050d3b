import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProxy, readProxySettings } from "../../src/network/proxy";
import { closedAfterTest } from "../models/support";
import { hostServer } from "../sandbox/support";
import { startCompany } from "../support/company";
import { startFakeGemini } from "../support/fake-gemini.mjs";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { project } from "../support/project";
import { answer, call, read, shell } from "../support/script.mjs";

async function behindProxy(planner) {
  const shop = await project({ planner });
  const docs = await hostServer((_, response) => response.end("The company's page"));
  const company = await startCompany(shop.root, { model: shop.fake.url, docs: `http://${docs.host}` });
  return { shop, company };
}

const ALLOW = ["--yes", "--allow-host", "docs.company.test"];
const CURL = shell("curl -sS https://docs.company.test/");

test("the model, fetch_url and commands go through a proxy with a login, and trust the company's authority", async () => {
  const { shop, company } = await behindProxy([
    call("fetch_url", { url: "https://docs.company.test/" }),
    CURL,
    answer("Yes."),
  ]);
  const env = {
    ANTHROPIC_BASE_URL: "https://model.company.test",
    https_proxy: company.proxy,
    NODE_EXTRA_CA_CERTS: company.cert,
  };
  expect(await shop.cli(["run", "Is it up?", ...ALLOW], { env })).toMatchObject({ code: 0 });
  expect(shop.results("planner").map(({ text }) => text)).toEqual(
    Array(2).fill(expect.stringContaining("company's page")),
  );
  expect(new Set(company.tunnels)).toEqual(new Set(["model.company.test:443", "docs.company.test:443"]));

  const doctor = (more) => shop.cli(["doctor"], { env: { ...env, ...more } }).then(({ stdout }) => stdout);
  const route = `through the proxy http://${company.host}`;
  expect(await doctor({ NODE_EXTRA_CA_CERTS: "" })).toMatch(new RegExp(`${route} .*NODE_EXTRA_CA_CERTS`));
  expect(await doctor({ https_proxy: company.host })).toContain(`The proxy http://${company.host} wants a login`);
});

test("Gemini is reached through the proxy, and its run pauses at the budget", async () => {
  const shop = await project({});
  const billing = { promptTokenCount: 150_000, thoughtsTokenCount: 30_000 };
  const gemini = await closedAfterTest(startFakeGemini(() => ({ ...read("README.md"), billing })));
  const company = await startCompany(shop.root, { gemini: gemini.url });
  const env = {
    GOOGLE_GEMINI_BASE_URL: "https://gemini.company.test",
    GEMINI_API_KEY: FAKE_KEY,
    HTTPS_PROXY: company.proxy,
    NODE_EXTRA_CA_CERTS: company.cert,
  };
  const flags = ["--provider", "gemini", "--model", "gemini-2.5-pro", "--budget", "0.9", "--yes", "--json"];
  const { stdout } = await shop.cli(["run", "Is it up?", ...flags], { env });
  const result = JSON.parse(stdout.trim().split("\n").at(-1));
  expect(result).toMatchObject({ status: "paused", cost_usd: expect.closeTo(0.975) });
  expect([gemini.requests.length, gemini.problems]).toEqual([2, []]);
  expect(company.tunnels).toContain("gemini.company.test:443");
});

test.each([[[]], [["--no-sandbox"]]])("commands use the proxy in the user's .npmrc, with %j", async (flags) => {
  const { shop, company } = await behindProxy([CURL, answer("Yes.")]);
  writeFileSync(join(shop.root, ".npmrc"), `https-proxy = ${company.proxy}\r\n`);
  await shop.cli(["run", "Is it up?", ...ALLOW, ...flags], { env: { CURL_CA_BUNDLE: company.cert } });
  expect(shop.results("planner")[0].text).toContain("company's page");
});

test("a SOCKS proxy is refused by name before any request, and what needs no network still works", async () => {
  const shop = await project({ planner: [answer("Yes.")] });
  const env = { all_proxy: "socks5://me:secret@127.0.0.1:1" };
  const refusal = "socks5://127.0.0.1:1 in ALL_PROXY is a SOCKS proxy";
  const run = await shop.cli(["run", "Is it up?", "--yes"], { env });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(refusal) });
  expect((await shop.cli(["doctor"], { env })).stdout).toContain(refusal);
  expect(shop.fake.requests).toEqual([]);
  expect(await shop.cli(["runs"], { env })).toMatchObject({ code: 0 });
});

test.each([
  [{ HTTPS_PROXY: "socks5h://proxy.test:1080" }, /^socks5h:..proxy.test:1080 in HTTPS_PROXY is a SOCKS/],
  [{ HTTPS_PROXY: "http://proxy.test", http_proxy: "SOCKS4://proxy.test" }, /in HTTP_PROXY is a SOCKS/],
  [{ HTTPS_PROXY: "me:se/c@ret@proxy.test:port" }, /^proxy.test:port in HTTPS_PROXY is not the address/],
])("%j is refused", (env, message) => {
  expect(() => readProxySettings(env)).toThrow(message);
});

test.each([
  ["http://a.example", { ALL_PROXY: "http://proxy.test" }, "http://proxy.test"],
  ["https://a.example", { HTTPS_PROXY: "http://proxy.test", ALL_PROXY: "socks5://other.test" }, "http://proxy.test"],
  ["https://a.example", { HTTP_PROXY: "proxy.test:8080" }, "http://proxy.test:8080"],
  ["http://a.example", { HTTPS_PROXY: "http://proxy.test" }, undefined],
  ["http://127.0.0.1:11434", { HTTP_PROXY: "http://proxy.test" }, undefined],
  ["https://a.example", { HTTPS_PROXY: "http://proxy.test", no_proxy: "other, .example" }, undefined],
  ["https://10.1.2.3", { HTTPS_PROXY: "http://proxy.test", NO_PROXY: "10.0.0.0/8" }, undefined],
])("%s with %j goes through %s", (address, env, proxy) => {
  expect(findProxy(new URL(address), readProxySettings(env))?.origin).toBe(proxy);
});
