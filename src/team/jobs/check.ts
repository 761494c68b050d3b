import { notice } from "../../run/journal";
import { ENGINE } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import type { CheckResult } from "../../run/schema/verdicts";
import { failsOnlyAsBefore, listFailures, subtract } from "../../run/state/evidence";
import { checkResults, isActive, listChecks } from "../../run/state/queries";
import { nameFiles } from "../../run/views/verdict-text";
import type { CommandContext, JobContext } from "../context";
import { trackRewrites } from "./rewrites";
import { createEngineWaiter, findDueSetup, type Step, toSetupFailure, withCheckCopy } from "./run-checks";

/** The second run counts if it mended some failures and brought no other. */
function withSecondRun(first: CheckResult, second: CheckResult): CheckResult {
  if (!first.tests || !second.tests) return first;
  const failedAgain = listFailures(second.tests);
  const flaky = subtract(first.tests.failed, failedAgain);
  const hasOtherFailures = subtract(failedAgain, listFailures(first.tests)).length > 0;
  return flaky.length > 0 && !hasOtherFailures ? { ...second, flaky, ms: first.ms + second.ms } : first;
}

/** Runs the setup and every check on one version, and records what they gave. */
export async function check(context: CommandContext, { tree, commit }: Version, { signal }: JobContext): Promise<void> {
  const { journal, runner } = context;
  const { state } = journal;
  const waiter = createEngineWaiter(context, signal);
  const isOpen = await runner.isOpen();
  // With no sandbox, approving the plan is what allows its checks. So they are not tried before that.
  if (state.planStage !== "approved" && !isOpen) return waiter.until(() => false);

  const setup = state.plan?.setup;
  const commands = listChecks(state);
  const isBase = tree === state.base?.tree;
  // The base is checked beside other work, which is what the user is watching.
  const isShown =
    !isBase ||
    (tree === state.head?.tree && state.status === "checking") ||
    state.status === "awaiting_approval" ||
    !isActive(state.status);
  const onOutput = isShown ? (text: string) => journal.stream({ agent: ENGINE, kind: "output", text }) : undefined;

  await withCheckCopy(context, commit, waiter, async ({ copy, run }) => {
    const tracker = trackRewrites(context, copy);

    async function runStep(command: string, step: Step): Promise<CheckResult> {
      if (isShown) journal.record({ type: "check_started", tree, command });
      const result = await run(command, step, onOutput);
      await tracker.noteChanges(command, step);
      return result;
    }

    async function runCheck(command: string, index: number): Promise<CheckResult> {
      const first = await runStep(command, "check");
      const before = checkResults(state, state.base?.tree)?.[index];
      const mayBeFlaky =
        !isBase && first.outcome === "failed" && first.tests?.failed.length && !failsOnlyAsBefore(first, before);
      return mayBeFlaky ? withSecondRun(first, await runStep(command, "check")) : first;
    }

    const dueSetup = commands.length > 0 ? await findDueSetup(context, commit) : undefined;
    const setupResult = dueSetup === undefined ? undefined : await runStep(dueSetup, "setup");
    const failedSetup = setupResult?.outcome === "passed" ? undefined : setupResult;
    const results: CheckResult[] = [];
    for (const [index, command] of commands.entries()) {
      const result = failedSetup ? toSetupFailure(command, failedSetup) : await runCheck(command, index);
      if (isShown) journal.record({ type: "check_finished", tree, result: { ...result, tests: undefined } });
      results.push(result);
    }
    const rewrites = failedSetup ? {} : await tracker.commit();
    const byproducts = isBase ? [] : tracker.listByproducts();
    if (byproducts.length > 0)
      notice(journal, `The checks created ${nameFiles(byproducts)}, which is left out of the proposal.`);
    journal.record({ type: "checks_ran", tree, setup, results, setup_ms: setupResult?.ms, ...rewrites });
  });
}
