import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findAuthorization } from "../../src/sandbox/broker/registry-guard";
import { copyAssets, hostServer, machine, ON_LINUX, put } from "./support";

const assets = copyAssets();
const PACKAGE = { name: "inhouse", "dist-tags": { latest: "4.2.0" }, versions: { "4.2.0": { version: "4.2.0" } } };

function answerAsRegistry({ headers }, response) {
  const isKnown = headers.authorization === "Bearer marker";
  response.writeHead(isKnown ? 200 : 401, { "content-type": "application/json" });
  response.end(JSON.stringify(isKnown ? PACKAGE : {}));
}

/** A company's server, with a certificate of its own, and the proxy that alone knows its name. */
async function company() {
  const folder = fs.mkdtempSync(join(assets, "company-"));
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const names = "subjectAltName=DNS:npm.company.test,IP:127.0.0.1";
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=company".split(" ");
  execFileSync("openssl", [...flags, "-addext", names, "-keyout", key, "-out", cert], { stdio: "pipe" });
  const requests = [];
  const server = createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (request, response) => {
    requests.push(request);
    answerAsRegistry(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const proxy = await hostServer();
  proxy.server.on("connect", (_, client) => {
    const onward = connect(server.address().port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => onward.destroy()).pipe(onward);
    onward.on("error", () => client.destroy()).pipe(client);
  });
  return { cert, requests, host: `127.0.0.1:${server.address().port}`, env: { HTTPS_PROXY: `http://${proxy.host}` } };
}

async function expectGuarded({ run, cwd }, registry, requests) {
  put(join(cwd, "package.json"), '{ "name": "notes", "version": "5.0.0" }');
  const publish = `npm publish --fetch-retries 0 --${registry.replace(/^\w+:/, "")}:_authToken=another`;
  const { output } = await run(`npm view --fetch-retries 0 inhouse version; ${publish}; env; cat ~/.npmrc`);
  expect(output).toMatch(/^4\.2\.0\n.*403/s);
  expect(output).not.toContain("marker");
  expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
}

test.runIf(ON_LINUX)("a registry on localhost is read with the user's login, and takes no upload", async () => {
  const { host, requests } = await hostServer(answerAsRegistry);
  const files = { ".npmrc": `registry=http://${host}/\n//${host}/:_authToken=marker\n` };
  await expectGuarded(machine("confined", assets, { files }), `http://${host}/`, requests);
});

test.runIf(ON_LINUX)("so is one with a company's certificate, which no tunnel leads to", async () => {
  const { cert, requests, host, env } = await company();
  const registry = `https://${host}/`;
  const files = { ".npmrc": `registry=${registry}\ncafile=${cert}\n//${host}/:_authToken=\${TOKEN}\n` };
  const user = machine("confined", assets, { files, env: { ...env, TOKEN: "marker" } });
  await expectGuarded(user, registry, requests);

  requests.length = 0;
  const socks = `--noproxy '' --proxy "$FTP_PROXY"`;
  const audit = `${registry}-/npm/v1/security/advisories/bulk`;
  await user.run(`curl -s ${socks} -d x ${registry}; curl -s -d x ${audit}`);
  expect(requests.map(({ url }) => url)).toEqual([new URL(audit).pathname]);
});

test("so is one that only the user's proxy leads to, and other hosts are passed on to that proxy", async () => {
  const { cert, requests, env } = await company();
  const registry = "https://npm.company.test/";
  const files = { ".npmrc": `registry=${registry}\ncafile=${cert}\n//npm.company.test/:_authToken=marker\n` };
  const user = machine("confined", assets, { files, env });
  await expectGuarded(user, registry, requests);

  requests.length = 0;
  const socks = `--noproxy '' --proxy "$FTP_PROXY"`;
  const commands = `curl -s ${socks} -d x ${registry}; curl -sk -d x https://docs.company.test/form`;
  await user.run(commands, { hosts: ["docs.company.test"] });
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([["/form", undefined]]);
});

test.each([
  ["https://a.test/npm/pad", "outer"],
  ["https://a.test/npm/@team%2fauth", "outer"],
  ["https://a.test/npm/team/pad", "inner"],
  ["https://a.test/npm-other/pad", undefined],
  ["https://a.test/npm/..%2fadmin", undefined],
  ["https://a.test/npm/-/npm/v1/tokens", undefined],
  ["https://a.test/npm/auth/team", undefined],
  ["https://a.test:8443/npm/pad", undefined],
  ["http://a.test/npm/pad", undefined],
])("%s gets the login %s", (url, authorization) => {
  const logins = [
    { url: "https://a.test/npm/", authorization: "outer" },
    { url: "https://a.test/npm/team/", authorization: "inner" },
  ];
  expect(findAuthorization(logins, new URL(url))).toBe(authorization);
});
