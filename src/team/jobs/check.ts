import { Refusal } from "../../run/errors";
import { until, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { ENGINE } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import { type CheckResult, isProgramMissing } from "../../run/schema/verdicts";
import { listChecks } from "../../run/state/queries";
import type { CommandResult } from "../../sandbox/shell";
import { copyOwner, isSetupDue } from "../agents/environment";
import type { CommandContext, JobContext } from "../context";
import { findRemedy } from "./remedies";
import { trackRewrites } from "./rewrites";

const NOT_ALLOWED = "There is no sandbox, and this was not allowed to run without one.";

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

function toSetupFailure(command: string, setup: CheckResult): CheckResult {
  const output = `Setup failed before this check could run:\n${setup.output}`;
  return { ...setup, command, outcome: "not_started", output, ms: 0, setup_failed: true };
}

/** Runs the setup and every check on one version, in a copy that is thrown away. */
export async function check(context: CommandContext, version: Version, { signal }: JobContext): Promise<void> {
  const { journal, workspace, runner } = context;
  const { state } = journal;
  const { tree } = version;
  const waiter: Waiter = {
    agent: ENGINE,
    key: `checks:${state.seq}`,
    signal,
    until: (holds) => until(journal, holds, signal),
  };
  // With no sandbox, approving the plan is what allows its checks. So they are not tried before that.
  if (state.planStage !== "approved" && !(await runner.isOpen())) return waiter.until(() => false);

  const setup = state.plan?.setup;
  const commands = listChecks(state);
  const copy = await workspace.claimCopy(copyOwner(state, "checks"), version.commit);
  const tracker = trackRewrites(context, copy);

  async function runStep(command: string, step: "setup" | "check"): Promise<CheckResult> {
    journal.record({ type: "check_started", tree, command });
    const onOutput = (text: string): void => journal.stream({ agent: ENGINE, kind: "output", text });
    const started = performance.now();
    try {
      const request = { command, seconds: LIMITS.commandSeconds, isCheck: true, onOutput };
      const result = await runner.run(copy, request, waiter);
      const ms = performance.now() - started;
      await tracker.noteChanges(command, step);
      return { ...toCheckResult(command, result, ms), remedy: findRemedy(result, state) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { command, outcome: "not_started", exit: null, output: NOT_ALLOWED, ms: 0, blocked_hosts: [] };
    }
  }

  try {
    await copy.clearCaches();
    const needsSetup =
      setup?.trim() && commands.length > 0 && (await isSetupDue(state, workspace.objects, version.commit));
    const setupResult = setup && needsSetup ? await runStep(setup.trim(), "setup") : undefined;
    const failedSetup = setupResult?.outcome === "passed" ? undefined : setupResult;
    const results: CheckResult[] = [];
    for (const command of commands) {
      const result = failedSetup ? toSetupFailure(command, failedSetup) : await runStep(command, "check");
      journal.record({ type: "check_finished", tree, result });
      results.push(result);
    }
    const rewrites = failedSetup ? {} : await tracker.commit();
    journal.record({ type: "checks_ran", tree, setup, results, setup_ms: setupResult?.ms, ...rewrites });
  } finally {
    await copy.release();
  }
}
