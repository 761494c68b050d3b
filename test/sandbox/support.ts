import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { openSandbox } from "../../src/sandbox/confined";
import { openUnconfined } from "../../src/sandbox/unconfined";
import { buildBundles } from "../support/build";

export const KINDS = ["confined", "unconfined"];
/** For tests of what only Linux has: bubblewrap, a loopback and a /tmp for each command, and /proc. */
export const ON_LINUX = process.platform === "linux";

const temporary = (prefix) => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), prefix)));

export function put(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}

/** A copy of the bundles for one test file, whose path tells this file's processes from those of the others. */
export function copyAssets() {
  const assets = temporary("sandbox-build-");
  beforeAll(async () => fs.cpSync(await buildBundles(), assets, { recursive: true }));
  afterAll(() => fs.rmSync(assets, { recursive: true, force: true }));
  return assets;
}

/** A user's home with a project and Crewboard's folder in it, and a shell on them. All go when the test ends. */
export function machine(kind, assets, { env = {}, files = {} } = {}) {
  const home = temporary("sandbox-home-");
  const project = join(home, "it's [a] project");
  const state = join(home, "state");
  const cwd = join(state, "it's [a] copy");
  const temp = join(state, "temp");
  for (const folder of [project, cwd, temp]) fs.mkdirSync(folder, { recursive: true });
  for (const [path, text] of Object.entries(files)) put(join(home, path), text);
  const options = {
    env: { PATH: process.env.PATH, HOME: home, ...env },
    project: { folder: project, checkouts: [], private: [state] },
    ripgrep: join(assets, "bin/rg"),
    assets,
  };
  const shell =
    kind === "confined"
      ? openSandbox({ ...options, findProjectPaths: async () => options.project })
      : openUnconfined(options);
  onTestFinished(async () => {
    await shell.close();
    fs.rmSync(home, { recursive: true, force: true });
  });
  const defaults = { cwd, temp, readable: [], env: {}, path: [], services: [], hosts: [], timeoutMs: 100_000 };
  const fill = (command, more = {}) => ({ ...defaults, signal: new AbortController().signal, command, ...more });
  const run = (command, more = {}) => shell.run(fill(command, more));
  function openSession() {
    const session = shell.openSession();
    return {
      ...session,
      run: (command, more = {}) => session.run(fill(command, more)),
      start: (command, more = {}) => session.start(fill(command, more)),
    };
  }
  return { home, project, state, cwd, temp, options, defaults, shell, run, openSession };
}

/** A web server on the host's loopback, which keeps the requests that it gets. */
export async function hostServer(answer = (_, response) => response.end("from the host")) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests, server };
}

/** The processes whose command line holds `text`. */
export function processesWith(text) {
  return execFileSync("ps", ["-axww", "-o", "pid=,ppid=,command="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(text))
    .map((line) => line.trim().split(/\s+/).slice(0, 2).map(Number))
    .map(([pid, parent]) => ({ pid, parent }));
}
