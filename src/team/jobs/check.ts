import { Refusal } from "../../run/errors";
import { until, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { ENGINE } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import type { CheckResult } from "../../run/schema/verdicts";
import { listChecks } from "../../run/state/queries";
import type { CommandResult } from "../../sandbox/shell";
import { copyOwner, createEnvironment } from "../agents/environment";
import type { JobContext } from "../context";
import type { CommandContext } from "../site";

/** The shell's codes for a program that is missing or cannot be run. */
const NOT_RUNNABLE = [126, 127];

function classifyOutcome({ exit, blockedHosts }: CommandResult, isSetup: boolean): CheckResult["outcome"] {
  if (exit === 0) return "passed";
  return (exit !== null && NOT_RUNNABLE.includes(exit)) || (isSetup && blockedHosts.length > 0)
    ? "not_started"
    : "failed";
}

function toCheckResult(command: string, result: CommandResult, ms: number, isSetup = false): CheckResult {
  const { exit, output, blockedHosts } = result;
  const parts = [
    isSetup && "Setup failed before this check could run:",
    output,
    exit === null && `[Timed out after ${LIMITS.commandSeconds} s.]`,
  ];
  return {
    command,
    outcome: classifyOutcome(result, isSetup),
    exit,
    output: parts.filter(Boolean).join("\n"),
    ms: Math.round(ms),
    blocked_hosts: blockedHosts,
  };
}

/** Runs the setup and every check on one version, in a copy that is thrown away. */
export async function check(context: CommandContext, version: Version, { signal }: JobContext): Promise<void> {
  const { journal, workspace, runner } = context;
  const { state } = journal;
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
  const onOutput = (text: string): void => journal.stream({ agent: ENGINE, kind: "output", text });
  const copy = await workspace.claimCopy(copyOwner(state, "checks"), version.commit);
  const results: CheckResult[] = [];
  try {
    const environment = createEnvironment(context, copy);
    let failedSetup: CommandResult | undefined;
    for (const command of commands) {
      const started = performance.now();
      try {
        failedSetup ??= await environment.setUp(waiter, onOutput);
        const result =
          failedSetup ??
          (await runner.run(copy, { command, seconds: LIMITS.commandSeconds, isCheck: true, onOutput }, waiter));
        results.push(toCheckResult(command, result, performance.now() - started, result === failedSetup));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        results.push({
          command,
          outcome: "not_started",
          exit: null,
          output: "There is no sandbox, and this was not allowed to run without one.",
          ms: 0,
          blocked_hosts: [],
        });
      }
    }
    journal.record({ type: "checks_ran", tree: version.tree, setup, results });
  } finally {
    await copy.release();
  }
}
