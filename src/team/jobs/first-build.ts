import { setTimeout as sleep } from "node:timers/promises";
import { type RunJournal, until } from "../../run/journal";
import { getCheckCommands, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { CommandContext } from "../context";
import { listEarlyTestJobs } from "../scheduler/evidence";
import { hasOnlyOwnCommands } from "./own-commands";

// In a Go project's first run, every copy would compile the same dependencies at once, and slow all the others.

const COMPILES_GO = /\bgo (build|run|test|vet)\b/;
/** For the whole run. The checks may go on with their tests long after they have compiled. */
const PATIENCE_MS = 90_000;
const deadlines = new WeakMap<RunJournal, number>();

function isCompilingBase(state: RunState): boolean {
  const isChecking = state.status === "building" && listEarlyTestJobs(state).some(({ kind }) => kind === "check");
  return isChecking && listChecks(state).some((check) => COMPILES_GO.test(check));
}

function isFirstCacheComing(context: CommandContext): boolean {
  const { state } = context.journal;
  const { temporal, share_secrets } = state.settings;
  if (temporal || share_secrets.length > 0 || context.workspace.hasKeptCaches()) return false;
  return isCompilingBase(state) && hasOnlyOwnCommands(context, getCheckCommands(state).setup);
}

/** Holds back a command that compiles Go until the base's checks have left a build cache for it to start from. */
export async function awaitFirstBuild(context: CommandContext, command: string, signal: AbortSignal): Promise<void> {
  if (!COMPILES_GO.test(command) || !isFirstCacheComing(context)) return;
  const { journal } = context;
  const deadline = deadlines.get(journal) ?? Date.now() + PATIENCE_MS;
  deadlines.set(journal, deadline);
  const over = new AbortController();
  const waiting = AbortSignal.any([signal, over.signal]);
  await Promise.race([
    until(journal, () => !isCompilingBase(journal.state), waiting),
    sleep(Math.max(0, deadline - Date.now()), undefined, { signal: waiting }),
  ]).finally(() => over.abort());
}
