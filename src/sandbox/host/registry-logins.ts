import { unescape as unescapeUrl } from "node:querystring";

/** Added to a command's requests outside the sandbox. No command may see it. */
export interface RegistryLogin {
  /** It is sent only to addresses that start with this, which ends with a slash. */
  url: string;
  authorization: string;
}

const toBasic = (login: string): string => `Basic ${Buffer.from(login).toString("base64")}`;
const withSlash = (url: string): string => url.replace(/\/?$/, "/");

export function findUrls(text: string): URL[] {
  return (text.match(/https?:\/\/[^\s,|"']+/gi) ?? []).filter((url) => URL.canParse(url)).map((url) => new URL(url));
}

/** Those that are written as `https://user:password@host/path`. */
export function findLoginsInUrls(text: string): RegistryLogin[] {
  return findUrls(text)
    .filter(({ username, password }) => username || password)
    .map(({ origin, pathname, username, password }) => ({
      // A Python index keeps its files beside this folder.
      url: withSlash(origin + pathname).replace(/\/\+?simple\/$/, "/"),
      authorization: toBasic(`${unescapeUrl(username)}:${unescapeUrl(password)}`),
    }));
}

export function toBearerLogin(registry: string, token: unknown, env: NodeJS.ProcessEnv): RegistryLogin[] {
  const value = expandVariables(token, env);
  return value
    ? findUrls(registry).map(({ origin, pathname }) => ({
        url: withSlash(origin + pathname),
        authorization: `Bearer ${value}`,
      }))
    : [];
}

/** Those of an `.npmrc`, such as `//host/path/:_authToken`, that are for the host of one of `registries`. */
export function findNpmLogins(
  settings: Record<string, unknown>,
  registries: URL[],
  env: NodeJS.ProcessEnv,
): RegistryLogin[] {
  const scopes = Object.keys(settings).flatMap((key) => /^(\/\/.+):(_authToken|_auth|_password)$/.exec(key)?.[1] ?? []);
  return [...new Set(scopes)].flatMap((scope) => {
    const [url] = registries.flatMap(({ protocol, origin }) =>
      findUrls(protocol + scope).filter((url) => url.origin === origin),
    );
    if (!url) return [];
    const read = (name: string): string => expandVariables(settings[`${scope}:${name}`], env);
    if (read("_authToken")) return toBearerLogin(url.href, read("_authToken"), env);
    const login = { url: withSlash(url.href) };
    if (read("_auth")) return { ...login, authorization: `Basic ${read("_auth")}` };
    const password = Buffer.from(read("_password"), "base64").toString();
    return password ? { ...login, authorization: toBasic(`${read("username")}:${password}`) } : [];
  });
}

function expandVariables(value: unknown, env: NodeJS.ProcessEnv): string {
  return String(value ?? "")
    .replace(/\$\{(\w+)\??\}/g, (_, name: string) => env[name] ?? "")
    .trim();
}

export function toHostAndPort(url: URL): string {
  return `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
}
