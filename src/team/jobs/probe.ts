import { Refusal } from "../../run/errors";
import type { Waiter } from "../../run/journal";
import type { Probe, ProbedApp, ProbeRun } from "../../run/schema/probes";
import type { Version } from "../../run/schema/revision";
import { findProbeRun } from "../../run/state/probes";
import { startStopwatch } from "../../run/stopwatch";
import { planReplay, REPLAY_SECONDS, reportAll } from "../../sandbox/browser/probe-replay";
import type { Copy } from "../../workspace/workspace";
import type { CommandContext, JobContext } from "../context";
import { awaitFirstBuild } from "./first-build";
import { findRemedy } from "./remedies";
import { createEngineWaiter, NOT_ALLOWED, withSetUpCopy } from "./run-checks";

type Replayed = Omit<ProbeRun, "tree" | "edition">;

interface ReplayRequest {
  app: ProbedApp;
  probes: Probe[];
  isBase: boolean;
}

/** The base's run keeps the data that its seeds entered, and the head's app starts on that. */
async function replayIn(
  { journal: { state }, workspace: { objects }, runner }: CommandContext,
  copy: Copy,
  { app, probes, isBase }: ReplayRequest,
  waiter: Waiter,
): Promise<Replayed> {
  const baseData = isBase ? undefined : findProbeRun(state, state.base?.tree)?.data;
  const [archive] = baseData ? await objects.readBlobs([baseData]) : [];
  const replay = await planReplay(app, probes, copy.temp, archive);
  try {
    const { command, exchange } = replay;
    const ran = await runner.run(copy, { command, exchange, seconds: REPLAY_SECONDS, isCheck: true }, waiter);
    const { report, seeded } = await replay.collect(ran);
    const [data = baseData] = isBase && seeded ? await objects.writeBlobs([seeded]) : [];
    const output = `${ran.output}\n${report.app_output}`;
    return { ...report, data, remedy: findRemedy({ ...ran, output }, state) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return reportAll(probes, "not_run", NOT_ALLOWED);
  }
}

/** Starts the app of one version, replays every probe on it, and records what they gave. */
export async function probe(context: CommandContext, { tree, commit }: Version, { signal }: JobContext): Promise<void> {
  const { journal, runner } = context;
  const { state } = journal;
  const { app, edition } = state.probing;
  if (!app) return;
  const probes = state.probing.probes.map(({ name, steps, width, seed }) => ({ name, steps, width, seed }));
  const request = { app, probes, isBase: tree === state.base?.tree };
  const waiter = createEngineWaiter(context, signal);
  // With no sandbox each replay is a question to the user, so none is made while the probes may still change.
  if (!(await runner.isOpen())) await waiter.until(() => state.status === "checking");

  const elapsed = startStopwatch();
  await awaitFirstBuild(context, app.start, signal);
  const replayed = await withSetUpCopy(context, commit, waiter, ({ copy }) => replayIn(context, copy, request, waiter));
  signal.throwIfAborted();
  const run = replayed ?? reportAll(probes, "not_run", "The setup failed.");
  journal.record({ type: "probes_ran", tree, edition, ...run, ms: elapsed() });
}
