import { Refusal } from "../run/errors";
import { until, type Waiter } from "../run/ledger";
import { LIMITS } from "../run/limits";
import { ENGINE } from "../run/plan";
import { checksOf } from "../run/queries";
import type { Version } from "../run/revision";
import type { CheckResult } from "../run/verdicts";
import type { CommandResult } from "../sandbox/shell";
import type { Shift } from "./crew";
import type { Site } from "./site";
import { copyOwner, openWorkbench } from "./workbench";

/** The shell's codes for a program that is missing or cannot be run. */
const NOT_RUNNABLE = [126, 127];

function outcomeOf({ exit, blockedHosts }: CommandResult, isSetup: boolean): CheckResult["outcome"] {
  if (exit === 0) return "passed";
  return (exit !== null && NOT_RUNNABLE.includes(exit)) || (isSetup && blockedHosts.length > 0)
    ? "not_started"
    : "failed";
}

function checkResultOf(command: string, result: CommandResult, ms: number, isSetup = false): CheckResult {
  const { exit, output, blockedHosts } = result;
  const parts = [
    isSetup && "Setup failed before this check could run:",
    output,
    exit === null && `[Timed out after ${LIMITS.commandSeconds} s.]`,
  ];
  return {
    command,
    outcome: outcomeOf(result, isSetup),
    exit,
    output: parts.filter(Boolean).join("\n"),
    ms: Math.round(ms),
    blocked_hosts: blockedHosts,
  };
}

/** Runs the setup and every check on one version, in a copy that is thrown away. */
export async function check(site: Site, version: Version, { signal }: Shift): Promise<void> {
  const { ledger, workspace, terminal } = site;
  const { state } = ledger;
  const waiter: Waiter = {
    agent: ENGINE,
    key: `checks:${state.seq}`,
    signal,
    until: (holds) => until(ledger, holds, signal),
  };
  // With no sandbox, approving the plan is what allows its checks. So they are not tried before that.
  if (state.planStage !== "approved" && !(await terminal.isOpen())) return waiter.until(() => false);

  const [setup, commands] = [state.plan?.setup, checksOf(state)];
  const onOutput = (text: string): void => ledger.stream({ agent: ENGINE, kind: "output", text });
  const copy = await workspace.claimCopy(copyOwner(state, "checks"), version.commit);
  const results: CheckResult[] = [];
  try {
    const bench = openWorkbench(site, copy);
    let failedSetup: CommandResult | undefined;
    for (const command of commands) {
      const started = performance.now();
      try {
        failedSetup ??= await bench.setUp(waiter, onOutput);
        const result =
          failedSetup ?? (await terminal.run(copy, { command, seconds: LIMITS.commandSeconds, onOutput }, waiter));
        results.push(checkResultOf(command, result, performance.now() - started, result === failedSetup));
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
    ledger.record({ type: "checks_ran", tree: version.tree, setup, results });
  } finally {
    await copy.release();
  }
}
