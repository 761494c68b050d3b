import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { LIMITS } from "../../run/limits";
import { type Probe, type ProbedApp, ProbeReport, type ProbeResult } from "../../run/schema/probes";
import { type CommandResult, type Exchange, formatExports, quote } from "../shell";
import { type AppFiles, formatDriverCommand, readLeftFile } from "./driver-command";

export const REPLAY_SECONDS = 600;

/** What probe-driver.ts is asked to do. */
export interface Replay {
  port: number;
  seeds: Probe[];
  probes: Probe[];
  /** `data` is the app's `$DATA_DIR`, of which `archive` gets what the seeds left. */
  files: AppFiles & { report: string; data: string; archive: string };
}

export interface PlannedReplay {
  /** Starts the app once, and replays every probe on it in order. */
  command: string;
  exchange: Exchange;
  /** Gives what the command left, and removes its files. `seeded` is an archive of the data that the seeds entered. */
  collect(result: CommandResult): Promise<{ report: ProbeReport; seeded?: Uint8Array }>;
}

/** A report in which every probe came to the same. */
export function reportAll(probes: readonly Probe[], outcome: ProbeResult["outcome"], reason: string): ProbeReport {
  const results = probes.map(({ name }) => ({ name, outcome, reason, responses: [], errors: [] }));
  return { results, app_output: "" };
}

/** Only on Linux does the sandbox have a loopback of its own, so the port must be free on the machine too. */
async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function reportUnfinished(probes: readonly Probe[], { exit, output }: CommandResult): ProbeReport {
  if (exit === null) return reportAll(probes, "no_answer", `The probes did not finish in ${REPLAY_SECONDS} s.`);
  return reportAll(probes, "not_run", output.trim().slice(-1_000) || "The probes left no report.");
}

/** With `seeded`, the app starts on that data, and the seeds are not replayed. */
export async function planReplay(
  app: ProbedApp,
  all: readonly Probe[],
  temp: string,
  seeded?: Uint8Array,
): Promise<PlannedReplay> {
  const folder = join(temp, `probes-${randomUUID()}`);
  const files = {
    appOutput: join(folder, "app.log"),
    appFailed: join(folder, "failed"),
    report: join(folder, "report.json"),
    data: join(folder, "data"),
    archive: join(folder, "data.tgz"),
  };
  await mkdir(files.data, { recursive: true });
  if (seeded) await writeFile(files.archive, seeded, { flag: "wx" });
  const port = app.port ?? (await findFreePort());
  const probes = all.filter(({ seed }) => !seed);
  const replay: Replay = { port, seeds: seeded ? [] : all.filter(({ seed }) => seed), probes, files };
  const taken = `Port ${port} is taken by another program.`;
  const lines = [
    formatExports({ PORT: String(port), DATA_DIR: files.data }),
    // That could be the user's own app, with their real data.
    `if (: < /dev/tcp/localhost/${port}) 2> /dev/null; then echo ${quote(taken)}; exit 1; fi`,
    ...(seeded ? [`(cd "$DATA_DIR" && tar -xzf ../data.tgz) || exit`] : []),
    formatDriverCommand("probe-driver.js", replay, app.start),
  ];
  return {
    command: lines.join("\n"),
    exchange: { paths: [folder] },
    async collect(result) {
      const json = await readLeftFile(files.report, LIMITS.probes * LIMITS.imageBytes);
      const report = ProbeReport.safeParse(parse(json?.toString() ?? "")).data ?? reportUnfinished(probes, result);
      const left = await readLeftFile(files.archive, LIMITS.seedBytes);
      await rm(folder, { recursive: true, force: true });
      return { report, seeded: left };
    },
  };
}
