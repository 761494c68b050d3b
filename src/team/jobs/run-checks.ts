import { randomUUID } from "node:crypto";
import { prepareReport } from "../../reports/collect";
import type { Selection } from "../../reports/selection";
import { Refusal } from "../../run/errors";
import { until, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { ENGINE } from "../../run/schema/plan";
import { type CheckResult, isProgramMissing } from "../../run/schema/verdicts";
import type { CommandResult } from "../../sandbox/shell";
import type { Copy } from "../../workspace/workspace";
import { copyOwner, isSetupDue } from "../agents/environment";
import type { CommandContext } from "../context";
import { findLack, findRemedy } from "./remedies";

// Running the setup and checks on a commit, in a copy that is thrown away.

export type Step = "setup" | "check";

interface StepOptions {
  onOutput?(text: string): void;
  /** The tests to run, where not all are wanted. */
  only?: Selection;
}

/** The copy in which one list of checks runs. */
export interface CheckCopy {
  copy: Copy;
  run(command: string, step: Step, options?: StepOptions): Promise<CheckResult>;
}

export const NOT_ALLOWED = "There is no sandbox, and this was not allowed to run without one.";

function toCheckResult(command: string, { exit, output, blockedHosts }: CommandResult, ms: number): CheckResult {
  const failure = isProgramMissing(exit) ? "not_started" : "failed";
  const timeout = exit === null ? `[Timed out after ${LIMITS.commandSeconds} s.]` : "";
  return {
    command,
    outcome: exit === 0 ? "passed" : failure,
    exit,
    output: [output, timeout].filter(Boolean).join("\n"),
    ms: Math.round(ms),
    blocked_hosts: blockedHosts,
  };
}

export function toSetupFailure(command: string, setup: CheckResult): CheckResult {
  const output = `Setup failed before this check could run:\n${setup.output}`;
  return { ...setup, command, outcome: "not_started", output, ms: 0, setup_failed: true };
}

export function createEngineWaiter({ journal }: CommandContext, signal: AbortSignal): Waiter {
  return { agent: ENGINE, key: `checks:${journal.state.seq}`, signal, until: (holds) => until(journal, holds, signal) };
}

/** The setup command, if a copy of this commit needs it. */
export async function findDueSetup(context: CommandContext, commit: string): Promise<string | undefined> {
  const { plan, settings } = context.journal.state;
  // Until there is a plan, checks run only where the user's folder is set up. A worker has no such folder.
  const setup = plan || settings.temporal ? context.runner.getSetup().setup?.trim() : undefined;
  return setup && (await isSetupDue(context, commit)) ? setup : undefined;
}

/** If the copy's worker is lost, the work begins again in a new copy, since a check may need what earlier ones built. */
export function withCheckCopy<Result>(
  context: CommandContext,
  commit: string,
  waiter: Waiter,
  work: (checks: CheckCopy) => Promise<Result>,
): Promise<Result> {
  return context.runner.repeatIfLost(() => workInCheckCopy(context, commit, waiter, work));
}

async function workInCheckCopy<Result>(
  context: CommandContext,
  commit: string,
  waiter: Waiter,
  work: (checks: CheckCopy) => Promise<Result>,
): Promise<Result> {
  const { journal, workspace, runner } = context;
  const copy = await workspace.claimCopy(copyOwner(journal.state, `checks:${randomUUID()}`), commit);

  async function run(command: string, step: Step, { onOutput, only }: StepOptions = {}): Promise<CheckResult> {
    const report = step === "check" ? await prepareReport(copy, only) : undefined;
    const started = performance.now();
    try {
      const request = {
        command,
        seconds: LIMITS.commandSeconds,
        isCheck: true,
        isSetup: step === "setup",
        onOutput,
        ...report?.options,
      };
      const ran = await runner.run(copy, request, waiter);
      const ms = performance.now() - started;
      const { output, tests } = (await report?.read(ran.output)) ?? { output: ran.output };
      const result = { ...ran, output };
      return {
        ...toCheckResult(command, result, ms),
        tests,
        remedy: findRemedy(result, journal.state),
        lack: findLack(result),
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { command, outcome: "not_started", exit: null, output: NOT_ALLOWED, ms: 0, blocked_hosts: [] };
    }
  }

  try {
    await copy.resetCaches();
    return await work({ copy, run });
  } finally {
    await copy.release();
  }
}

/** For work that nobody watches. Gives nothing if the setup fails. */
export function withSetUpCopy<Result>(
  context: CommandContext,
  commit: string,
  waiter: Waiter,
  work: (checks: CheckCopy) => Promise<Result>,
): Promise<Result | undefined> {
  return withCheckCopy(context, commit, waiter, async (checks) => {
    const setup = await findDueSetup(context, commit);
    const setupResult = setup === undefined ? undefined : await checks.run(setup, "setup");
    return setupResult && setupResult.outcome !== "passed" ? undefined : work(checks);
  });
}
