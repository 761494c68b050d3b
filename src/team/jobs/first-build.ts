import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../run/journal";
import { listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { CommandContext } from "../context";
import { listEarlyTestJobs } from "../scheduler/evidence";

// In a Go project's first run, every copy would compile the same dependencies at once, and slow all the others.

const COMPILES_GO = /\bgo (build|run|test|vet)\b/;
/** The checks may go on with their tests long after they have compiled. */
const PATIENCE_MS = 90_000;

function isCompilingBase(state: RunState): boolean {
  const isChecking = state.status === "building" && listEarlyTestJobs(state).some(({ kind }) => kind === "check");
  return isChecking && listChecks(state).some((check) => COMPILES_GO.test(check));
}

/** Holds back a command that compiles Go until the base's checks have left a build cache for it to start from. */
export async function awaitFirstBuild(
  { journal, workspace }: CommandContext,
  command: string,
  signal: AbortSignal,
): Promise<void> {
  if (!COMPILES_GO.test(command) || !isCompilingBase(journal.state) || workspace.hasKeptCaches()) return;
  const over = new AbortController();
  const waiting = AbortSignal.any([signal, over.signal]);
  await Promise.race([
    until(journal, () => !isCompilingBase(journal.state), waiting),
    sleep(PATIENCE_MS, undefined, { signal: waiting }),
  ]).finally(() => over.abort());
}
