import {
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { UserError } from "../run/errors";

// The sandbox library's rules decide for every request, so that models and commands take the same way out.

/** A setting that is not made is empty. */
export interface ProxySettings {
  http: string;
  https: string;
  noProxy: string;
}

function readVariable(env: NodeJS.ProcessEnv, name: string): string {
  return (env[name] || env[name.toLowerCase()] || "").trim();
}

/** The variables that count. ALL_PROXY does only where neither of the others is set. */
export function listProxyVariables(env: NodeJS.ProcessEnv): string[] {
  const isSet = (name: string): boolean => readVariable(env, name) !== "";
  const specific = ["HTTPS_PROXY", "HTTP_PROXY"].filter(isSet);
  return specific.length > 0 ? specific : ["ALL_PROXY"].filter(isSet);
}

/** The sandbox library has no way through a SOCKS proxy, and goes direct in place of one that it cannot use. */
export function refuseUnusableProxy(env: NodeJS.ProcessEnv): void {
  for (const name of listProxyVariables(env)) {
    const address = readVariable(env, name);
    if (resolveParentProxy({ http: address, https: address, noProxy: "" })) continue;
    // The address may hold a password.
    const shown = address.replace(/(?<=^|:\/\/)(?!\w+:\/\/).*@/s, "");
    const kind = /^socks/i.test(address) ? "a SOCKS proxy, which Crewboard cannot use" : "not the address of a proxy";
    throw new UserError(
      `${shown} in ${name} is ${kind}. Name an http:// or https:// proxy there (in VS Code, in http.proxy), or unset it to connect directly.`,
    );
  }
}

/** `fallback` is used if the variables name no proxy. Throws a `UserError` if they name one that cannot be used. */
export function readProxySettings(env: NodeJS.ProcessEnv, fallback = ""): ProxySettings {
  refuseUnusableProxy(env);
  const [first] = listProxyVariables(env);
  const https = first ? readVariable(env, first) : fallback;
  const http = first === "HTTPS_PROXY" ? readVariable(env, "HTTP_PROXY") : https;
  return { http, https, noProxy: readVariable(env, "NO_PROXY") };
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
