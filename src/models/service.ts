import { findProxy, readProxySettings } from "../network/proxy";
import { UserError } from "../run/errors";
import type { Provider, Service } from "./provider";

export interface KeySources {
  env: NodeJS.ProcessEnv;
  storedKey?(address: string): Promise<string | undefined>;
  keyAdvice?: string;
}

function getDefaultAddress(provider: Provider, env: NodeJS.ProcessEnv): string | undefined {
  return provider.findAddress?.(env) ?? provider.address;
}

/** The address in the one spelling under which its key is stored. Empty for a provider that takes none. */
export function resolveAddress(provider: Provider, baseUrl: string | undefined, env: NodeJS.ProcessEnv): string {
  const { label, addressVariable } = provider;
  if (!provider.address && !addressVariable) return "";
  const text = baseUrl?.trim() || (addressVariable && env[addressVariable]?.trim()) || getDefaultAddress(provider, env);
  if (!text)
    throw new UserError(`The provider ${provider.name} needs an address: give --base-url or set ${addressVariable}.`);

  const subject = baseUrl?.trim() ? `The address for ${label}` : addressVariable;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // Neither message repeats the text, which may hold a secret.
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new UserError(`${subject} is not a web address: write it in full, starting with http:// or https://.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError(`${subject} has a user name, a password, a ? or a # in it: give only the host and the path.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/**
 * Finds the address and the key that belongs to it. A variable's key belongs to its provider's default address, to the
 * one in the environment and to the run's own (`baseUrl`), but not to another that one role names (`roleUrl`).
 */
export async function resolveService(
  provider: Provider,
  { baseUrl, roleUrl }: { baseUrl?: string; roleUrl?: string },
  sources: KeySources,
): Promise<Service> {
  const { env } = sources;
  const { label, addressVariable } = provider;
  const address = resolveAddress(provider, roleUrl ?? baseUrl, env);
  const keyAddresses = [baseUrl, addressVariable && env[addressVariable], getDefaultAddress(provider, env)];
  const isKeyAddress =
    !roleUrl || keyAddresses.some((known) => known?.trim() && resolveAddress(provider, known, env) === address);
  const variable = isKeyAddress ? provider.keyVariable : undefined;

  const stored = address ? (await sources.storedKey?.(address))?.trim() : undefined;
  const key = stored || (variable && env[variable]?.trim()) || undefined;
  const keyAdvice = sources.keyAdvice ?? buildKeyAdvice(provider, isKeyAddress);
  if (!key && provider.needsKey) throw new UserError(`There is no API key for ${label} at ${address}. ${keyAdvice}`);
  if (key && /[^\x21-\x7e]/.test(key)) {
    throw new UserError(
      `The API key for ${label} has a space, a line break or a character that is not ASCII in it. ${keyAdvice}`,
    );
  }
  const proxy = address ? findProxy(new URL(address), readProxySettings(env))?.origin : undefined;
  return { label, address, key, keyAdvice, proxy, env };
}

/** A server that checks no key is often given a word such as `none`, and hiding that word would garble other text. */
export function isSecretKey(key: string | undefined): key is string {
  return key !== undefined && key.length >= 12;
}

function buildKeyAdvice({ keyVariable, addressVariable }: Provider, isKeyAddress: boolean): string {
  if (isKeyAddress) return `Set ${keyVariable ?? "it"} to a valid key.`;
  return `${keyVariable} is sent there only if ${addressVariable ?? "--base-url"} names that address too.`;
}
