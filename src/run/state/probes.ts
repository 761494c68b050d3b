import type { Image } from "../schema/conversation";
import { hasFailed, type Probe, type ProbeResult, type ProbeRun } from "../schema/probes";
import type { RunState } from "./state";

// What the probes say of a change.

const MOST_SCREENSHOTS = 4;

export interface ProbeComparison {
  probe: Probe;
  before?: ProbeResult;
  after?: ProbeResult;
  /** `proves`: it fails on the base and passes on the head. `passes`: it passes on the head, and proves nothing. */
  verdict: "proves" | "passes" | "fails" | "not_run";
}

/** What today's probes gave on a tree, if they have run there. */
export function findProbeRun({ probing }: RunState, tree: string | undefined): ProbeRun | undefined {
  return probing.runs.find((run) => run.tree === tree && run.edition === probing.edition);
}

/** Seeds alone expect nothing, so no app is started for them. */
export function hasProbes({ probing }: RunState): boolean {
  return probing.probes.some(({ seed }) => !seed);
}

function judge(before: ProbeResult | undefined, after: ProbeResult | undefined): ProbeComparison["verdict"] {
  if (!after || after.outcome === "not_run") return "not_run";
  if (hasFailed(after)) return "fails";
  // An app that gave no answer may only have been slow, and one that did not start may only lack the start script.
  return before?.outcome === "failed" ? "proves" : "passes";
}

/** Each probe on the base and on the head. A seed is among them only if it failed. */
export function compareProbes(state: RunState): ProbeComparison[] {
  const runs = [state.base, state.head].map((side) => findProbeRun(state, side?.tree));
  const comparisons = state.probing.probes.map((probe) => {
    const [before, after] = runs.map((run) => run?.results.find(({ name }) => name === probe.name));
    return { probe, before, after, verdict: judge(before, after) };
  });
  return comparisons.filter(({ probe, verdict }) => !probe.seed || verdict === "fails");
}

export function nameProbes(state: RunState, wanted: ProbeComparison["verdict"]): string[] {
  return compareProbes(state).flatMap(({ probe, verdict }) => (verdict === wanted ? [probe.name] : []));
}

/** The first few pictures that the probes took of the head. */
export function listResultScreenshots(state: RunState): Image[] {
  const screenshots = compareProbes(state).flatMap(({ after }) => after?.screenshot ?? []);
  return screenshots.slice(0, MOST_SCREENSHOTS);
}

/** The probes that were altered, and that are now gone or prove nothing. */
export function listLostProbes(state: RunState): string[] {
  const { altered, probes } = state.probing;
  const idle = nameProbes(state, "passes");
  return altered.filter((name) => idle.includes(name) || !probes.some((probe) => probe.name === name));
}
