// The program that replays probes beside the app, inside the sandbox. Its one argument is a `Replay` as JSON.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "puppeteer-core/internal/puppeteer-core-browser.js";
import { errorMessage } from "../../run/errors";
import { actsOnPage, hasFailed, type Probe, type ProbeReport, type ProbeResult } from "../../run/schema/probes";
import { isOverdue } from "./app-start";
import { findBrowser, launchBrowser } from "./launch";
import { readAppOutput } from "./page-report";
import { type Replay, reportAll } from "./probe-replay";
import { replayProbe } from "./probe-steps";

const { port, seeds, probes, files } = JSON.parse(process.argv[2] ?? "") as Replay;
const usesPage = ({ steps }: Probe): boolean => steps.some(actsOnPage);

// The browser starts while the app does.
const launching = [...seeds, ...probes].some(usesPage) ? startBrowser().catch(errorMessage) : undefined;
const results = (await waitForApp())?.results ?? (await replayAll());
const report: ProbeReport = { results, app_output: await readAppOutput(files.appOutput) };
writeFileSync(files.report, JSON.stringify(report));
// The hosts that the sandbox blocked are offered to the user only after a command that failed.
process.exit(results.some(hasFailed) ? 1 : 0);

async function startBrowser(): Promise<Browser> {
  const executable = await findBrowser();
  if (!executable) throw new Error("No Chromium, Chrome or Edge was found. Install one, or name it in CHROME_PATH.");
  return launchBrowser(executable);
}

async function isListening(): Promise<boolean> {
  const socket = connect(port, "localhost");
  const isConnected = await once(socket, "connect").then(
    () => true,
    () => false,
  );
  socket.destroy();
  return isConnected;
}

/** Gives a report only if the app does not come up. */
async function waitForApp(): Promise<ProbeReport | undefined> {
  const started = Date.now();
  while (!(await isListening())) {
    if (existsSync(files.appFailed)) return reportAll(probes, "not_started", "The app did not start.");
    const waited = Date.now() - started;
    if (await isOverdue(waited))
      return reportAll(
        probes,
        "no_answer",
        `The app did not listen on its port within ${Math.round(waited / 1000)} s.`,
      );
    await sleep(100);
  }
  return undefined;
}

async function replayEach(list: readonly Probe[]): Promise<ProbeResult[]> {
  const replayed: ProbeResult[] = [];
  for (const probe of list) {
    const browser = usesPage(probe) ? await launching : undefined;
    if (typeof browser === "string") replayed.push(...reportAll([probe], "not_run", browser).results);
    else replayed.push(await replayProbe(probe, `http://localhost:${port}`, browser));
  }
  return replayed;
}

async function replayAll(): Promise<ProbeResult[]> {
  const seeded = await replayEach(seeds);
  const unrun = seeded.find(({ outcome }) => outcome === "not_run");
  if (unrun) return reportAll(probes, "not_run", unrun.reason ?? "").results;
  const hasData = seeded.length > 0 && !seeded.some(hasFailed) && readdirSync(files.data).length > 0;
  if (hasData) execFileSync("tar", ["-czf", "../data.tgz", "."], { cwd: files.data });
  return [...seeded, ...(await replayEach(probes))];
}
