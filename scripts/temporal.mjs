// A Temporal server and workers on this machine's loopback, for `npm run pool`, the tests, the soak and the benchmark.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findFreePort } from "./free-port.mjs";
import { findProgram, fromCondaForge } from "./programs.mjs";

// The first with standalone activities.
const PACKAGE = "temporalio-cli=1.7.0";
const START_MS = 60_000;

export function findTemporal() {
  const program = fromCondaForge(PACKAGE, "temporal") ?? findProgram("temporal");
  if (!program) throw new Error("Missing: temporal, 1.7 or later. Install it, or micromamba, then try again.");
  return program;
}

/** Starts a program that ends with this process, and waits until it has printed `ready`. */
async function launch(program, args, { home, env, ready, onOutput }) {
  mkdirSync(home, { recursive: true });
  const child = spawn(program, args, { cwd: home, env, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.setMaxListeners(process.getMaxListeners() + 1).once("exit", kill);
  const exited = once(child, "exit").then(() => process.off("exit", kill));
  let log = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      log += text;
      onOutput?.(text);
    });
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  for (const end = Date.now() + START_MS; !ready.test(log); await sleep(20)) {
    if (!hasEnded() && Date.now() < end) continue;
    kill();
    throw new Error(`${args.slice(0, 2).join(" ")} did not start:\n${log}`);
  }
  return {
    home,
    exited,
    log: () => log,
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await exited;
    },
  };
}

/** With `database`, it keeps its state in that file. */
export async function startServer({ home, port, database }) {
  const chosen = port ?? (await findFreePort());
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(chosen)];
  if (database) args.push("--db-filename", database);
  const server = await launch(findTemporal(), args, { home, env: { HOME: home }, ready: /Server:/ });
  return { ...server, port: chosen, address: `127.0.0.1:${chosen}` };
}

/** Of this process's variables, only PATH is passed on. */
export function startWorker({ dist, home, address, flags = [], env, onOutput }) {
  return launch(process.execPath, [join(dist, "cli.js"), "worker", "--temporal", address, ...flags], {
    home,
    env: { PATH: process.env.PATH, HOME: home, ...env, CREWBOARD_HOME: home },
    ready: /Serving the queue/,
    onOutput,
  });
}
