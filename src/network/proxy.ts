import {
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";

// The sandbox library's rules decide for every request, so that models and commands take the same way out.

/** A setting that is not made is empty. */
export interface ProxySettings {
  http: string;
  https: string;
  noProxy: string;
}

/** `fallback` is used if the variables name no proxy. */
export function readProxySettings(env: NodeJS.ProcessEnv, fallback = ""): ProxySettings {
  const read = (name: string): string => (env[name] || env[name.toLowerCase()] || "").trim();
  const https = read("HTTPS_PROXY") || read("HTTP_PROXY");
  return { http: https ? read("HTTP_PROXY") : fallback, https: https || fallback, noProxy: read("NO_PROXY") };
}

/** Undefined if the address is reached directly, as one on this machine always is. */
export function findProxy({ protocol, hostname }: URL, settings: ProxySettings): URL | undefined {
  const proxies = resolveParentProxy(settings);
  if (!proxies || shouldBypassParentProxy(proxies, hostname)) return undefined;
  return selectParentProxyUrl(proxies, { isHttps: protocol === "https:" });
}

/** For a program that is not confined. Programs differ in which spelling they read. */
export function toProxyVariables({ http, https, noProxy }: ProxySettings): Record<string, string> {
  if (!https) return {};
  const values = { HTTP_PROXY: http, HTTPS_PROXY: https, NO_PROXY: ["localhost,127.0.0.1,::1", noProxy].join(",") };
  const entries = Object.entries(values).filter(([, value]) => value);
  return Object.fromEntries(
    entries.flatMap(([name, value]) => [
      [name, value],
      [name.toLowerCase(), value],
    ]),
  );
}
