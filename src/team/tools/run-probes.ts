import * as z from "zod";
import { type Call, defineTool } from "../../agent/tool";
import { probeReportAsText } from "../../roles/probe-brief";
import { Refusal } from "../../run/errors";
import { until } from "../../run/journal";
import { hasFailed, type ProbeRun } from "../../run/schema/probes";
import { findProbeRun, hasProbes } from "../../run/state/probes";
import { findTask } from "../../run/state/queries";
import { planReplay, REPLAY_SECONDS } from "../../sandbox/browser/probe-replay";
import { runOnce } from "../../tools/run-once";
import type { Worker } from "../agents/worker";
import { probe } from "../jobs/probe";

const MOST_SCREENSHOTS = 3;

/** Seeds go through the old code, here as in the replay that counts. */
async function readSeededData({ runContext }: Worker, call: Call): Promise<Uint8Array | undefined> {
  const { journal, runner, workspace } = runContext;
  const { state } = journal;
  const findBaseRun = (): ProbeRun | undefined => findProbeRun(state, state.base?.tree);
  if (state.base && !findBaseRun() && state.settings.sandbox && (await runner.isOpen())) {
    // While a task is at work, the scheduler replays the probes on the base by itself.
    if (findTask(state, call.agent)?.status === "running")
      await until(journal, () => !hasProbes(state) || findBaseRun() !== undefined, call.signal);
    else await probe(runContext, state.base, call);
  }
  const data = findBaseRun()?.data;
  return data ? (await workspace.objects.readBlobs([data]))[0] : undefined;
}

export const runProbes = defineTool({
  name: "run_probes",
  description: "Try mended probes on your copy. New ones run after finish.",
  input: z.object({}),
  label: () => "Trying the probes",
  async run(_, worker: Worker, call) {
    const { state } = worker.journal;
    const { app, probes } = state.probing;
    if (!app || !hasProbes(state)) throw new Refusal("There are no probes. Hand them in with add_probes.");
    const seeded = probes.some(({ seed }) => seed) ? await readSeededData(worker, call) : undefined;
    const replay = await planReplay(app, probes, worker.copy.temp, seeded);
    const { command, exchange } = replay;
    const ran = await runOnce({ command, exchange, seconds: REPLAY_SECONDS, isCheck: true }, worker, call);
    const { report } = await replay.collect(ran);
    const failures = report.results.filter(hasFailed);
    return {
      text: [probeReportAsText(report), ...ran.remarks].join("\n"),
      images: failures.flatMap(({ screenshot }) => screenshot ?? []).slice(0, MOST_SCREENSHOTS),
      nonzero: failures.length > 0,
    };
  },
});
