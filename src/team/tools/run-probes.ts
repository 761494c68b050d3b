import * as z from "zod";
import { type Call, defineTool } from "../../agent/tool";
import { probeReportAsText } from "../../roles/probe-brief";
import { Refusal } from "../../run/errors";
import { hasFailed } from "../../run/schema/probes";
import { findProbeRun, hasProbes } from "../../run/state/probes";
import { planReplay, REPLAY_SECONDS } from "../../sandbox/browser/probe-replay";
import { runOnce } from "../../tools/run-once";
import type { Worker } from "../agents/worker";
import { probe } from "../jobs/probe";

const MOST_SCREENSHOTS = 3;

/** Seeds go through the old code, here as in the replay that counts. */
async function readSeededData({ runContext }: Worker, call: Call): Promise<Uint8Array | undefined> {
  const { journal, runner, workspace } = runContext;
  const { base } = journal.state;
  if (base && !findProbeRun(journal.state, base.tree) && (await runner.isOpen())) await probe(runContext, base, call);
  const data = findProbeRun(journal.state, base?.tree)?.data;
  return data ? (await workspace.objects.readBlobs([data]))[0] : undefined;
}

export const runProbes = defineTool({
  name: "run_probes",
  description: "Try the probes on your copy.",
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
