import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import which from "which";
import { type ProxySettings, readProxySettings, toProxyVariables } from "../network/proxy";
import { UserError } from "../run/errors";
import type { Launch } from "./broker/client";
import { readBaseEnvironment, resolveUserHome } from "./host/base-environment";
import { CERTIFICATE_VARIABLES, readExtraCertificates } from "./host/certificates";
import { findRealPath, findRealPaths } from "./host/paths";
import { buildReadPolicy, type ProjectPaths } from "./host/read-policy";
import { readPackageProxy, readRegistryAccess } from "./host/registries";

/** The user id of "nobody". */
const ORDINARY_USER = 65534;

async function prepareLaunch(env: NodeJS.ProcessEnv, assets: string): Promise<Launch & { proxy: ProxySettings }> {
  const base = await readBaseEnvironment(env);
  const bash = await findBash(base.env.PATH);
  const proxy = readProxySettings(env, await readPackageProxy(env, resolveUserHome(env)));
  return { argv: [process.execPath, join(assets, "broker.js")], setup: { ...base, bash }, proxy };
}

export async function unconfinedLaunch(env: NodeJS.ProcessEnv, assets: string): Promise<Launch> {
  const { argv, setup, proxy } = await prepareLaunch(env, assets);
  return { argv, setup: { ...setup, env: { ...setup.env, ...toProxyVariables(proxy) } } };
}

export async function confinedLaunch(
  env: NodeJS.ProcessEnv,
  assets: string,
  project: ProjectPaths,
  ripgrep: string,
): Promise<Launch> {
  const { argv, setup, proxy } = await prepareLaunch(env, assets);
  const home = findRealPath(resolveUserHome(env)) ?? resolveUserHome(env);
  const reads = buildReadPolicy(env, setup, { home, project, bash: setup.bash });
  // Some version managers put a link on PATH that lies in a folder which commands cannot see.
  const folders = (setup.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const PATH = findRealPaths(folders).join(delimiter);
  const registries = await readRegistryAccess(env, resolveUserHome(env));
  const certificates = await readExtraCertificates(setup.env, setup.settingsPaths);
  // The sandbox sets these itself, to a file that holds the user's certificates and its proxy's.
  const passed = Object.entries(setup.env).filter(([name]) => !CERTIFICATE_VARIABLES.includes(name));
  const confinement = { reads, registries, certificates, ripgrep, assets, home, proxy };
  // PostgreSQL and others refuse to run as root. In this namespace root looks like an ordinary user who owns root's files.
  const root = process.platform === "linux" && process.geteuid?.() === 0;
  return {
    argv: root ? ["unshare", `--map-user=${ORDINARY_USER}`, `--map-group=${ORDINARY_USER}`, ...argv] : argv,
    setup: { ...setup, env: { ...Object.fromEntries(passed), PATH }, confinement },
  };
}

async function findBash(path: string | undefined): Promise<string> {
  if (process.platform !== "win32") {
    const bash = await which("bash", { path, nothrow: true });
    if (!bash) throw new UserError("Commands need bash, which is not on PATH. Install it and try again.");
    return realpath(bash);
  }
  // The bash on Windows' own PATH is WSL's. Git's lies one or two folders above git.exe.
  const git = await which("git", { path, nothrow: true });
  const places = git ? ["..", "../.."].map((up) => join(dirname(git), up, "bin/bash.exe")) : [];
  const bash = places.find((place) => existsSync(place));
  if (!bash) throw new UserError("Commands need Git Bash. Install Git for Windows and try again.");
  return bash;
}
