import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type RequestListener, request as sendRequest } from "node:http";
import { type Agent, request as sendWithTls } from "node:https";
import { join } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { pipeline } from "node:stream";
import { generateCa, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { createMitmCA } from "@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js";
import {
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { type RegistryLogin, toHostAndPort } from "../host/registry-logins";
import { quote } from "../shell";
import type { BrokerSetup, Confinement } from "./protocol";
import { startRegistryRelay } from "./registry-relay";

// The proxy opens the TLS of requests to the guarded registries, to add the user's login and to refuse uploads.
// Every other host gets a plain tunnel.

export interface RegistryGuard {
  /** The proxy's settings, given the other hosts that commands may now reach. */
  configure(hosts: readonly string[]): Partial<SandboxRuntimeConfig["network"]>;
  /** Lines of shell that make package managers trust the proxy. */
  preamble: string[];
  /** The Unix socket that leads to each registry on the host's loopback that has no TLS. */
  sockets: Map<string, string>;
}

const READ_ONLY = "The sandbox lets commands read a package registry, but not write to it.";
/** `npm audit` posts its question. */
const AUDIT = /\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;
/** Paths that could lead out of a login's own, and those at which npm and Artifactory tell of the account's tokens. */
const GETS_NO_LOGIN = [
  /[/\\]\.\.([/\\;]|$)/,
  /\/-\/+(npm\/+v1\/+)?(tokens|user)(\/|$)/i,
  /^[^@]*\/auth\/+[^-]/i,
  /\/api\/npm\/+auth\/*$/i,
];

const getHostname = (host: string): string => host.replace(/:\d+$/, "");

function isWrite(method: string, url: URL): boolean {
  return method === "POST" ? !AUDIT.test(url.pathname) : method !== "GET" && method !== "HEAD";
}

export function findAuthorization(logins: readonly RegistryLogin[], url: URL): string | undefined {
  const path = unescapeUrl(url.pathname);
  if (GETS_NO_LOGIN.some((pattern) => pattern.test(path))) return undefined;
  const matching = logins.filter((login) => `${url.origin}${url.pathname}/`.startsWith(login.url));
  return matching.sort((a, b) => b.url.length - a.url.length)[0]?.authorization;
}

/** The user's proxy, if it is the way to this HTTPS registry. */
function findProxy({ protocol, hostname }: URL, proxy: Confinement["proxy"]): URL | undefined {
  const parent = resolveParentProxy(proxy);
  if (protocol === "http:" || !parent || shouldBypassParentProxy(parent, hostname)) return undefined;
  return selectParentProxyUrl(parent, { isHttps: true });
}

/** Commands can read `shared`, and nothing else of the broker's folder. */
export async function startRegistryGuard(
  { scratch, registryHosts, homeFiles }: BrokerSetup,
  { registries, certificates, proxy }: Confinement,
  shared: string,
): Promise<RegistryGuard> {
  const { logins } = registries;
  const guarded = registries.guarded.filter((origin) => !findProxy(new URL(origin), proxy));
  const { certPem, keyPem } = generateCa();
  const caCertPath = join(shared, "proxy.pem");
  const caKeyPath = join(scratch, "proxy.key");
  const extraPath = join(shared, "extra.pem");
  await writeFile(caCertPath, certPem);
  await writeFile(caKeyPath, keyPem, { mode: 0o600 });
  await writeFile(extraPath, `${certPem}\n${certificates}`);

  const behindProxy = registries.guarded.filter((origin) => !guarded.includes(origin));
  const usersProxy = behindProxy[0] && findProxy(new URL(behindProxy[0]), proxy);
  const relay =
    usersProxy &&
    (await startRegistryRelay({
      proxy: usersProxy,
      ca: createMitmCA({ caCertPath, caKeyPath }),
      origins: behindProxy,
      createListener: (origin, agent) => createRegistryListener(origin, logins, agent),
    }));

  const guardedHosts = guarded.map((origin) => toHostAndPort(new URL(origin)));
  const sockets = new Map<string, string>();
  for (const origin of guarded.filter((origin) => /^http:\/\/(localhost|127\.0\.0\.1):/.test(origin))) {
    const socket = join(shared, `registry-${sockets.size}.sock`);
    // Programs send requests for `localhost` past the proxy, so such a registry is guarded by a server in its place.
    await once(createServer(createRegistryListener(origin, logins)).listen(socket), "listening");
    sockets.set(new URL(origin).host, socket);
  }

  const coversGuarded = (name: string): boolean =>
    guardedHosts.map(getHostname).some((own) => (name.startsWith("*.") ? own.endsWith(name.slice(1)) : own === name));

  return {
    sockets,
    preamble: [
      // The library's file holds every root, which would slow each start of Node.
      `export NODE_EXTRA_CA_CERTS=${quote(extraPath)}`,
      // These two settings replace all that is trusted otherwise.
      ...(homeFiles[".npmrc"]?.includes("cafile=") ? ['export npm_config_cafile="$SSL_CERT_FILE"'] : []),
      ...(homeFiles[".yarnrc.yml"]?.includes("httpsCaFilePath")
        ? ['export YARN_HTTPS_CA_FILE_PATH="$SSL_CERT_FILE"']
        : []),
    ],
    configure: (hosts) => ({
      parentProxy: relay ? { ...proxy, https: relay } : proxy,
      tlsTerminate: {
        caCertPath,
        caKeyPath,
        excludeDomains: [...registryHosts, ...hosts].map(getHostname).filter((name) => !coversGuarded(name)),
      },
      // With such a rule the library also refuses every tunnel to the host that it cannot look into.
      denyWrite: guardedHosts.map((host) => ({ path: host, unless: [`${host}/**/security/**`], reason: READ_ONLY })),
      // Only a login that the user gave for an http address matches one.
      allowPlaintextHeaderSet: true,
      async filterRequest({ method, url: address }) {
        const url = new URL(address);
        if (!guardedHosts.includes(toHostAndPort(url))) return { action: "allow" };
        if (isWrite(method, url)) return { action: "deny", reason: READ_ONLY };
        const authorization = findAuthorization(logins, url);
        return { action: "allow", setHeaders: authorization ? [["authorization", authorization]] : undefined };
      },
    }),
  };
}

/** Answers in a registry's place. `agent` makes the connections to one that has TLS. */
function createRegistryListener(origin: string, logins: readonly RegistryLogin[], agent?: Agent): RequestListener {
  return (request, response) => {
    const { method = "", url: path = "" } = request;
    const url = path.startsWith("/") ? new URL(origin + path) : undefined;
    if (!url || isWrite(method, url)) {
      response.writeHead(403).end(READ_ONLY);
      return;
    }
    const headers = { ...request.headers, host: url.host };
    const authorization = findAuthorization(logins, url);
    if (authorization) headers.authorization = authorization;
    const send = agent ? sendWithTls : sendRequest;
    const onward = send(url, { method, headers, agent }, (reply) => {
      pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
    });
    onward.on("error", () => response.destroy());
    pipeline(request, onward, () => {});
  };
}
