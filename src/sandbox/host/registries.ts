import { readFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { pathToFileURL } from "node:url";
import { parse as parseIni } from "ini";
import { load as parseYaml } from "js-yaml";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import which from "which";
import { errorMessage, UserError } from "../../run/errors";
import type { BaseEnvironment } from "../broker/protocol";
import { MAVEN_SETTINGS, toCommandSettings } from "./maven";
import {
  findLoginsInUrls,
  findNpmLogins,
  findUrls,
  type RegistryLogin,
  toBearerLogin,
  toHostAndPort,
} from "./registry-logins";

/** What each package manager uses unless it is told otherwise. */
const DEFAULT_HOSTS = {
  npm: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
  python: ["pypi.org", "files.pythonhosted.org"],
  go: ["proxy.golang.org", "sum.golang.org"],
  cargo: ["index.crates.io", "static.crates.io"],
  maven: ["repo.maven.apache.org", "repo1.maven.org"],
};

type Table = Record<string, unknown>;

interface UserSettings {
  env: NodeJS.ProcessEnv;
  home: string;
  /** The folder for settings, as Linux and as this system name it. */
  config: string;
  systemConfig: string;
}

/** The part of a package manager's settings that says where packages come from. */
interface Registry {
  /** Whether its main registry is another than the default. */
  replaced: boolean;
  env: Record<string, string>;
  homeFiles: Record<string, string>;
  /** Besides those in its addresses. */
  logins?: RegistryLogin[];
  proxy?: string;
}

/** For the sandbox's proxy alone. */
export interface RegistryAccess {
  /** The origins whose requests are looked into. */
  guarded: string[];
  logins: RegistryLogin[];
}

const READERS = { npm: readNpm, python: readPython, go: readGo, cargo: readCargo, maven: readMaven };

/**
 * Carries the user's registry addresses and certificate settings over to a command, without their tokens.
 * The files are read here because asking each package manager would start many slow programs.
 */
export async function readRegistries(env: NodeJS.ProcessEnv, home: string): Promise<BaseEnvironment> {
  const user = locateSettings(env, home);
  const all: BaseEnvironment = { env: {}, homeFiles: {}, registryHosts: [], settingsPaths: [] };
  for (const name of Object.keys(READERS) as (keyof typeof READERS)[]) {
    const registry = await READERS[name](user);
    const env = withoutLogins(registry.env);
    const homeFiles = withoutLogins(registry.homeFiles);
    const texts = listTexts({ env, homeFiles });
    const named = texts.flatMap(findHosts);
    const defaults = DEFAULT_HOSTS[name].map((host) => `${host}:443`);
    const usesDefault = !registry.replaced || named.some((host) => host === defaults[0]);
    all.settingsPaths.push(...texts.flatMap(findPaths));
    Object.assign(all.env, env);
    Object.assign(all.homeFiles, homeFiles);
    all.registryHosts.push(...new Set([...named, ...(usesDefault ? defaults : [])]));
  }
  return all;
}

/**
 * Those with a login are guarded, and npm's, where anyone can have an account to upload to. The public registries for
 * Python, Go, Cargo and Maven take no uploads at the hosts that commands reach.
 */
export async function readRegistryAccess(env: NodeJS.ProcessEnv, home: string): Promise<RegistryAccess> {
  const user = locateSettings(env, home);
  const [npm, python, go] = await Promise.all([readNpm(user), readPython(user), readGo(user)]);
  const others = [python, go].flatMap(listTexts);
  // The proxy would refuse the certificate that this user's npm accepts.
  const isUnverified = /^strict-ssl=false$/m.test(npm.homeFiles[".npmrc"] ?? "");
  const npmTexts = isUnverified ? [] : listTexts(npm);
  const logins = [
    ...(isUnverified ? [] : (npm.logins ?? [])),
    ...[...new Set([...npmTexts, ...others].flatMap(findUrls).map(String))].flatMap(findLoginsInUrls),
  ];

  const named = npmTexts.flatMap(findUrls);
  const usesDefault = !npm.replaced || named.some(({ host }) => host === DEFAULT_HOSTS.npm[0]);
  const defaults = usesDefault && !isUnverified ? DEFAULT_HOSTS.npm.map((host) => new URL(`https://${host}`)) : [];
  // Go on macOS cannot be made to trust the proxy, and some of Node's programs tunnel plain HTTP, which hides it.
  const otherOrigins = others.flatMap(findUrls).map(({ origin }) => origin);
  const open = [...named, ...defaults]
    .filter(({ protocol, hostname }) => protocol === "https:" || /^(localhost|127\.0\.0\.1)$/.test(hostname))
    .map(({ origin }) => origin)
    .filter((origin) => !otherOrigins.includes(origin));
  return { guarded: [...new Set([...open, ...logins.map(({ url }) => new URL(url).origin)])], logins };
}

/** The proxy that the user has set for npm, or else for pip. */
export async function readPackageProxy(env: NodeJS.ProcessEnv, home: string): Promise<string | undefined> {
  const user = locateSettings(env, home);
  return (await readNpm(user)).proxy ?? (await readPython(user)).proxy;
}

function findProxySetting(settings: Table): string | undefined {
  const { "https-proxy": secure, proxy } = pick(settings, /^(https-)?proxy$/);
  return [secure, proxy].find((value) => value && !/^(false|null)$/.test(value));
}

function locateSettings(env: NodeJS.ProcessEnv, home: string): UserSettings {
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const systemConfig = process.platform === "darwin" ? join(home, "Library/Application Support") : env.APPDATA;
  return { env, home, config, systemConfig: systemConfig ?? config };
}

function listTexts({ env, homeFiles }: Pick<Registry, "env" | "homeFiles">): string[] {
  return [...Object.values(env), ...Object.values(homeFiles)];
}

/** npm, pnpm and Yarn. The settings go in a file, so that the project's own still come first. */
async function readNpm({ env, home, config }: UserSettings): Promise<Registry> {
  const node = await which("node", { path: env.PATH, nothrow: true });
  const files = [
    ...(node ? [join(dirname(node), "../etc/npmrc")] : []),
    join(config, "pnpm/rc"),
    env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc"),
  ];
  const tables = await Promise.all(files.map((path) => readTable(path, parseIni)));
  const wanted =
    /^((@[^:]+:)?registry|cafile|strict-ssl|ignore-scripts|legacy-peer-deps|manage-package-manager-versions)$/;
  const all: Table = Object.assign({}, ...tables, readPrefixedVariables(env, "npm_config_"));
  const settings = pick(all, wanted);
  const classic = /^"?registry"? +"?([^"\s]+)/m.exec(await readSettings(join(home, ".yarnrc")))?.[1];
  const berry = await readTable(join(home, ".yarnrc.yml"), parseYaml);
  const berryRegistry = berry.npmRegistryServer ?? settings.registry;
  const yarnrc = pick({ ...berry, npmRegistryServer: berryRegistry }, /^(npmRegistryServer|httpsCaFilePath)$/);
  const registries = findUrls(Object.values({ registry: `https://${DEFAULT_HOSTS.npm[0]}`, ...settings }).join(" "));
  return {
    replaced: "registry" in settings,
    proxy: findProxySetting(all),
    logins: [
      ...findNpmLogins(Object.assign({}, ...tables), registries, env),
      ...toBearerLogin(String(berry.npmRegistryServer ?? ""), berry.npmAuthToken, env),
    ],
    env: pick(
      { COREPACK_NPM_REGISTRY: settings.registry?.replace(/\/$/, ""), ...env },
      /^(COREPACK_NPM_REGISTRY|YARN_REGISTRY|YARN_NPM_REGISTRY_SERVER)$/,
    ),
    homeFiles: {
      ".npmrc": formatSettings(settings),
      // Left to itself, pnpm would put its store in the copy, and under CI it would not change a lockfile.
      ".config/pnpm/rc": "store-dir=~/.pnpm-store\nfrozen-lockfile=false\n",
      ".config/pnpm/config.yaml": "storeDir: ~/.pnpm-store\n",
      ".yarnrc": classic ? `registry "${classic}"\n` : "",
      ".yarnrc.yml": `${JSON.stringify(yarnrc, null, 1)}\n`,
    },
  };
}

/** pip and uv. */
async function readPython({ env, home, config, systemConfig }: UserSettings): Promise<Registry> {
  const name = process.platform === "win32" ? "pip/pip.ini" : "pip/pip.conf";
  const files = ["/etc/pip.conf", join(home, `.${name}`), join(config, name), join(systemConfig, name)];
  const settings: Table = {};
  for (const path of [...files, ...(env.PIP_CONFIG_FILE ? [env.PIP_CONFIG_FILE] : [])]) {
    const { global, install } = await readTable(path, parsePipSettings);
    Object.assign(settings, global, install);
  }
  const wanted = /^(index-url|extra-index-url|find-links|trusted-host|cert)$/;
  Object.assign(settings, readPrefixedVariables(env, "pip_"));
  const pip = pick(settings, wanted);
  const uv = await readTable(env.UV_CONFIG_FILE ?? join(config, "uv/uv.toml"), parseToml);
  const uvSettings = Object.entries(uv).filter(([key]) => /^(index|index-url|extra-index-url|native-tls)$/.test(key));
  return {
    replaced: "index-url" in pip,
    proxy: findProxySetting(settings),
    env: pick(env, /^UV_(INDEX|DEFAULT_INDEX|INDEX_URL|EXTRA_INDEX_URL)$/),
    homeFiles: {
      ".config/pip/pip.conf": `[global]\n${formatSettings(pip)}`,
      ".config/uv/uv.toml": toToml({
        ...(uvSettings.length === 0 && { "index-url": pip["index-url"] }),
        ...Object.fromEntries(uvSettings),
      }),
    },
  };
}

/** pip also takes `name: value`, underscores in names, and values that go on over indented lines. */
function parsePipSettings(text: string): Table {
  const joined = text.replace(/\r?\n[ \t]+(?=[^\s#;])(?![\w-]+\s*=)/g, " ");
  return parseIni(joined.replace(/^\s*([\w-]+)\s*[:=]/gm, (_, key: string) => `${settingName(key)}=`));
}

async function readGo({ env, home, systemConfig }: UserSettings): Promise<Registry> {
  const saved = await readTable(env.GOENV ?? join(systemConfig, "go/env"), parseIni);
  const all = pick({ ...saved, ...env }, /^GO[A-Z]+$/);
  const modules = all.GOMODCACHE ?? join(all.GOPATH?.split(delimiter)[0] ?? join(home, "go"), "pkg/mod");
  const proxy = all.GOPROXY ?? `https://${DEFAULT_HOSTS.go[0]},direct`;
  return {
    replaced: "GOPROXY" in all,
    env: {
      ...pick(all, /^GO(SUMDB|NOSUMDB|PRIVATE|TOOLCHAIN)$/),
      // The user's downloads serve as a read-only proxy.
      GOPROXY: `${pathToFileURL(join(modules, "cache/download"))},${proxy}`,
      // Otherwise Go makes its cache impossible to delete.
      GOFLAGS: `${all.GOFLAGS ?? ""} -modcacherw`.trim(),
    },
    homeFiles: {},
  };
}

async function readCargo({ env, home }: UserSettings): Promise<Registry> {
  const settings = await readTable(join(env.CARGO_HOME ?? join(home, ".cargo"), "config.toml"), parseToml);
  const each = (tables: unknown, wanted: RegExp): Record<string, Record<string, string>> =>
    Object.fromEntries(Object.entries(tables ?? {}).map(([name, table]) => [name, pick(table, wanted)]));
  const source = each(settings.source, /^(registry|replace-with|directory|local-registry)$/);
  const kept = { source, registries: each(settings.registries, /^index$/), http: pick(settings.http, /^cainfo$/) };
  return {
    replaced: source["crates-io"]?.["replace-with"] !== undefined,
    env: pick(env, /^CARGO_REGISTRIES_\w+_INDEX$/),
    homeFiles: { ".cargo/config.toml": toToml(kept) },
  };
}

/** The text of a settings file, which is empty if there is none. */
export async function readSettings(path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(path).catch(() => undefined));
}

export async function readTable(path: string, parse: (text: string) => unknown): Promise<Table> {
  const text = await readSettings(path);
  try {
    return /^\s*[^\s#]/m.test(text) ? { ...(parse(text) as Table) } : {};
  } catch (error) {
    // The rest of a parser's message quotes the file, tokens and all.
    throw new UserError(`${path} cannot be read (${errorMessage(error).split("\n")[0]}). Correct it and try again.`);
  }
}

function pick(table: unknown, names: RegExp): Record<string, string> {
  const entries = Object.entries(table ?? {}).filter(([name, value]) => names.test(name) && (value ?? "") !== "");
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

/** The settings that variables such as `PIP_INDEX_URL` stand for. */
function readPrefixedVariables(env: NodeJS.ProcessEnv, prefix: string): Table {
  const entries = Object.entries(env).filter(([name]) => name.toLowerCase().startsWith(prefix));
  return Object.fromEntries(entries.map(([name, value]) => [settingName(name.slice(prefix.length)), value]));
}

function settingName(name: string): string {
  return name.toLowerCase().replaceAll("_", "-");
}

async function readMaven({ home }: UserSettings): Promise<Registry> {
  const { text, replacesCentral } = toCommandSettings(await readSettings(join(home, MAVEN_SETTINGS)), home);
  return { replaced: replacesCentral, env: {}, homeFiles: { [MAVEN_SETTINGS]: text } };
}

function formatSettings(settings: Record<string, string>): string {
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
}

function withoutLogins(texts: Record<string, string>): Record<string, string> {
  const entries = Object.entries(texts).filter(([, text]) => text.trim() !== "");
  return Object.fromEntries(entries.map(([name, text]) => [name, text.replace(/(:\/\/)[^/\s]*@/g, "$1")]));
}

function findPaths(text: string): string[] {
  const urls = (text.match(/file:\/\/\/[^\s,|"']+/g) ?? []).map((url) => unescapeUrl(url.slice("file://".length)));
  const wholeValues = text.match(/(?<=[=:] ?"?)\/[^/\n"][^\n"]*/g) ?? [];
  const listed = text.match(/(?<= )\/[^\s"]+/g) ?? [];
  return [...urls, ...wholeValues, ...wholeValues.map((value) => value.replace(/ .*/, "")), ...listed];
}

function findHosts(text: string): string[] {
  return findUrls(text).map(toHostAndPort);
}
