import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import type { BaseEnvironment } from "../broker/protocol";
import { readRegistries, readSettings, readTable } from "./registries";
import { TOOLCHAIN_VARIABLES } from "./toolchains";

const ALLOWED_VARIABLES = [
  /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|LD_LIBRARY_PATH|PKG_CONFIG_PATH|CC|CXX|SDKROOT|DEVELOPER_DIR)$/,
  /^(JAVA_HOME|GOROOT|DOTNET_ROOT|ANDROID_HOME|CONDA_(PREFIX|EXE|DEFAULT_ENV)|(PYENV|RBENV|NODENV)_VERSION)$/,
  /^(RUSTUP_TOOLCHAIN|ASDF_DIR|GEM_PATH|PIP_DEFAULT_TIMEOUT|CHROME_PATH)$/,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO)$/,
  /^(NIX_SSL_CERT_FILE|DENO_CERT|UV_NATIVE_TLS)$/,
  /^(SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERPROFILE|(LOCAL)?APPDATA|PROGRAM(DATA|FILES))$/,
];

/** Turns off prompts, pagers, colours and telemetry. */
const NON_INTERACTIVE_VARIABLES = {
  CI: "1",
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  PYTHONUNBUFFERED: "1",
  DO_NOT_TRACK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
  COREPACK_ENABLE_DOWNLOAD_PROMPT: "0",
  npm_config_update_notifier: "false",
  npm_config_fund: "false",
  npm_config_audit: "false",
  // Under CI these would refuse to change a lockfile.
  pnpm_config_frozen_lockfile: "false",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
  YARN_ENABLE_TELEMETRY: "0",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  // The copy and the cache are separate mounts, which a hard link cannot join.
  UV_LINK_MODE: "copy",
};

export function resolveUserHome(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}

/** Builds what commands get from the user's variables and settings. Nothing in the project is read. */
export async function readBaseEnvironment(env: NodeJS.ProcessEnv): Promise<BaseEnvironment> {
  const home = resolveUserHome(env);
  const registries = await readRegistries(env, home);
  const passed: Record<string, string> = {};
  for (const [spelling, value] of Object.entries(env)) {
    const name = process.platform === "win32" ? spelling.toUpperCase() : spelling;
    if (value !== undefined && ALLOWED_VARIABLES.some((pattern) => pattern.test(name))) passed[name] = value;
  }
  for (const [name, places] of Object.entries(TOOLCHAIN_VARIABLES)) {
    const place = env[name] ?? places.map((path) => join(home, path)).find((path) => existsSync(path));
    if (place) passed[name] = place;
  }
  return {
    env: { ...passed, ...NON_INTERACTIVE_VARIABLES, ...registries.env },
    homeFiles: { ...registries.homeFiles, ...(await readDefaultVersions(env, home)) },
    registryHosts: registries.registryHosts,
    settingsPaths: registries.settingsPaths,
  };
}

/** The files in which asdf and mise keep the user's choice of versions. The rest of mise's can hold tokens. */
async function readDefaultVersions(env: NodeJS.ProcessEnv, home: string): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  const versions = await readSettings(join(home, ".tool-versions"));
  if (versions) files[".tool-versions"] = versions;
  const { tools } = await readTable(join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "mise/config.toml"), parseToml);
  if (tools) files[".config/mise/config.toml"] = toToml({ tools });
  return files;
}
