import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { delimiter, dirname, join } from "node:path";
import { findProgram, fromCondaForge, run } from "./programs.mjs";

// Pinned, because the in-host suite reports through two hooks that are internal to the workbench.
const PACKAGE = "code-server=4.114.0";

export const findCodeServer = () => findProgram("code-server") ?? fromCondaForge(PACKAGE, "code-server");

// conda-forge's launcher runs the first `node` on PATH, and needs its own.
const createEnvironment = (program, env) => ({
  ...env,
  PATH: dirname(program) + delimiter + env.PATH,
  EXTENSIONS_GALLERY: "{}",
});

const commonFlags = (profile) => [...profileFlags(profile), "--config", join(profile, "code-server.yaml")];

/** Installs a VSIX into the folder `extensions` of `profile`. */
export function installExtension({ program, profile, vsix, env }) {
  run(program, [...commonFlags(profile), "--install-extension", vsix], {
    env: createEnvironment(program, env),
    stdio: "pipe",
  });
}

/** Serves the editor on a free loopback port. `profile` holds its settings and extensions. */
export async function startCodeServer({ program, profile, vsix, env, flags = [] }) {
  if (vsix) installExtension({ program, profile, vsix, env });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const server = spawn(program, [...commonFlags(profile), ...quiet, "--bind-addr", "127.0.0.1:0", ...flags], {
    env: createEnvironment(program, env),
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const exited = once(server, "exit");
  const signal = (name) => {
    try {
      process.kill(-server.pid, name);
    } catch {
      // The whole group has ended already.
    }
  };
  const kill = () => signal("SIGKILL");
  process.once("exit", kill);

  let log = "";
  const address = await new Promise((resolve, reject) => {
    const read = (chunk) => {
      log += chunk;
      const match = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log);
      if (match) resolve(match[1]);
    };
    server.stdout.on("data", read);
    server.stderr.on("data", read);
    exited.then(() => reject(new Error(`code-server did not start:\n${log}`)), reject);
  });

  const stop = async () => {
    signal("SIGTERM");
    await exited;
    kill();
    process.off("exit", kill);
  };
  return { address, stop };
}

/** The editor has a terminal, and every user of the machine can reach a loopback port. */
export async function startCodeServerWithLogin({ env, flags = [], ...options }) {
  const password = randomBytes(12).toString("hex");
  // Other users can see a program's arguments, but not its variables. An inherited hash would win over the password.
  const withPassword = { ...env, PASSWORD: password, HASHED_PASSWORD: undefined };
  const server = await startCodeServer({ ...options, env: withPassword, flags: [...flags, "--auth", "password"] });
  return { ...server, password };
}

/** The flags that keep code-server or desktop VS Code out of the user's own profile. */
export const profileFlags = (profile) => ["--user-data-dir", profile, "--extensions-dir", join(profile, "extensions")];
