import type { EventOf } from "../schema/events";
import { hasFailed } from "../schema/probes";
import type { RunState } from "./state";

export function changeProbes({ probing }: RunState, { by, app, probes, removed }: EventOf<"probes_changed">): void {
  const touched = [...probes.map(({ name }) => name), ...removed];
  for (const { name, author, failed } of probing.probes) {
    const isSuspect = touched.includes(name) && (failed || author !== by);
    if (isSuspect && !probing.altered.includes(name)) probing.altered.push(name);
  }
  probing.probes = probing.probes.filter(({ name }) => !removed.includes(name));
  // Each probe meets the data that those before it left, so one that is replaced keeps its place.
  for (const probe of probes) {
    const at = probing.probes.findIndex(({ name }) => name === probe.name);
    const known = probing.probes[at];
    if (known) probing.probes[at] = { ...probe, author: known.author };
    else probing.probes.push({ ...probe, author: by });
  }
  probing.app = app;
  probing.edition++;
}

/** For a task that has ended with nothing merged, so that its probes are of work that is not there. */
export function dropProbes({ probing }: RunState, task: string): void {
  const kept = probing.probes.filter(({ author }) => author !== task);
  if (kept.length === probing.probes.length) return;
  probing.probes = kept;
  probing.edition++;
}

export function addProbeRun({ probing, base }: RunState, { type, seq, at, ...run }: EventOf<"probes_ran">): void {
  const isBase = run.tree === base?.tree;
  // Screenshots are large, so only the latest run of each side is kept.
  const otherSide = probing.runs.findLast(({ tree }) => (tree === base?.tree) !== isBase);
  probing.runs = otherSide ? [otherSide, run] : [run];
  if (isBase) return;
  const failedNames = run.results.filter(hasFailed).map(({ name }) => name);
  for (const probe of probing.probes) probe.failed ||= failedNames.includes(probe.name);
}

/** The user may have installed or allowed what the app was missing. */
export function forgetUnpassedProbes({ probing }: RunState): void {
  probing.runs = probing.runs.filter(({ results }) => results.every(({ outcome }) => outcome === "passed"));
}
