import { availableParallelism } from "node:os";
import { notice } from "../../run/journal";
import { CONFIG_FILE } from "../../run/schema/config";
import { ENGINE, identifySurroundings } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import type { CheckResult } from "../../run/schema/verdicts";
import { failsOnlyAsBefore, listFailures, subtract } from "../../run/state/evidence";
import { checkResults, getCheckCommands, isActive, listChecks } from "../../run/state/queries";
import { startStopwatch } from "../../run/stopwatch";
import { nameFiles } from "../../run/views/verdict-text";
import type { CommandContext, JobContext } from "../context";
import { type OrderedCheck, orderChecks } from "./check-order";
import { hasOnlyOwnCommands } from "./own-commands";
import { trackRewrites } from "./rewrites";
import { createEngineWaiter, findDueSetup, type Step, toSetupFailure, withCheckCopy } from "./run-checks";

const CHECKS_AT_ONCE = Math.max(2, Math.min(4, availableParallelism()));

/** The second run counts if it mended some failures and brought no other. */
function withSecondRun(first: CheckResult, second: CheckResult): CheckResult {
  if (!first.tests || !second.tests) return first;
  const failedAgain = listFailures(second.tests);
  const flaky = subtract(first.tests.failed, failedAgain);
  const hasOtherFailures = subtract(failedAgain, listFailures(first.tests)).length > 0;
  return flaky.length > 0 && !hasOtherFailures ? { ...second, flaky, ms: first.ms + second.ms } : first;
}

function toSkipped(command: string): CheckResult {
  const output = `The change touches none of the paths that ${CONFIG_FILE} gives this check.`;
  return { command, outcome: "passed", skipped: true, exit: null, output, ms: 0, blocked_hosts: [] };
}

async function planStages(context: CommandContext, commit: string): Promise<OrderedCheck[][]> {
  const { journal, workspace, config, recipe } = context;
  const { base, settings } = journal.state;
  const changes = base ? await workspace.objects.changes(base.commit, commit) : [];
  return orderChecks(listChecks(journal.state), {
    // A check that the user names for this run always runs.
    configured: settings.checks ? [] : (config.checks ?? []),
    detected: recipe?.checkSpecs ?? [],
    changed: changes.map(({ path }) => path),
  });
}

/** Even after an error it waits for every check, since their copy is released next. */
async function runSideBySide(checks: OrderedCheck[], run: (check: OrderedCheck) => Promise<void>): Promise<void> {
  const waiting = checks.values();
  const lanes = Array.from({ length: CHECKS_AT_ONCE }, async () => {
    for (const next of waiting) await run(next);
  });
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
}

/** Runs the setup and every check on one version, and records what they gave. */
export async function check(context: CommandContext, { tree, commit }: Version, { signal }: JobContext): Promise<void> {
  const { journal, runner } = context;
  const { state } = journal;
  const waiter = createEngineWaiter(context, signal);
  const isOpen = await runner.isOpen();
  // With no sandbox, approving the plan is what allows its checks. So they are not tried before that.
  if (state.planStage !== "approved" && !isOpen) return waiter.until(() => false);

  const elapsed = startStopwatch();
  const { setup } = getCheckCommands(state);
  const surroundings = identifySurroundings(getCheckCommands(state));
  const stages = await planStages(context, commit);
  const isBase = tree === state.base?.tree;
  // The base is checked beside other work, which is what the user is watching.
  const isShown =
    !isBase ||
    (tree === state.head?.tree && state.status === "checking") ||
    state.status === "awaiting_approval" ||
    !isActive(state.status);

  await withCheckCopy(context, commit, waiter, async ({ copy, run }) => {
    const tracker = trackRewrites(context, copy);

    function runStep(command: string, step: Step): Promise<CheckResult> {
      if (!isShown) return run(command, step);
      journal.record({ type: "check_started", tree, command });
      return run(command, step, {
        onOutput(text) {
          // Of the checks that run side by side, only the oldest is shown live.
          if (state.checking?.running[0] === command) journal.stream({ agent: ENGINE, kind: "output", text });
        },
      });
    }

    async function runCheck({ command, index }: OrderedCheck): Promise<CheckResult> {
      const first = await runStep(command, "check");
      const before = checkResults(state, state.base?.tree)?.[index];
      const mayBeFlaky =
        !isBase && first.outcome === "failed" && first.tests?.failed.length && !failsOnlyAsBefore(first, before);
      return mayBeFlaky ? withSecondRun(first, await runStep(command, "check")) : first;
    }

    const results: CheckResult[] = [];
    function keep({ index }: OrderedCheck, result: CheckResult): void {
      if (isShown) journal.record({ type: "check_finished", tree, result: { ...result, tests: undefined } });
      results[index] = result;
    }

    const hasWork = stages.flat().some(({ isExempt }) => !isExempt);
    const dueSetup = hasWork ? await findDueSetup(context, commit) : undefined;
    const setupResult = dueSetup === undefined ? undefined : await runStep(dueSetup, "setup");
    if (dueSetup !== undefined) await tracker.noteChanges(dueSetup, "setup");
    const failedSetup = setupResult?.outcome === "passed" ? undefined : setupResult;
    for (const stage of stages) {
      const due = stage.filter(({ isExempt }) => !isExempt);
      for (const exempt of stage.filter(({ isExempt }) => isExempt)) keep(exempt, toSkipped(exempt.command));
      await runSideBySide(due, async (one) => {
        keep(one, failedSetup ? toSetupFailure(one.command, failedSetup) : await runCheck(one));
      });
      if (due.length > 0 && !failedSetup)
        await tracker.noteChanges(due.map(({ command }) => command).join(" & "), "check");
    }
    const rewrites = failedSetup ? {} : await tracker.commit();
    if (isBase && hasOnlyOwnCommands(context, dueSetup)) await copy.keepCaches();
    const byproducts = isBase ? [] : tracker.listByproducts();
    if (byproducts.length > 0)
      notice(journal, `The checks created ${nameFiles(byproducts)}, which is left out of the proposal.`);
    const times = { setup_ms: setupResult?.ms, ms: elapsed() };
    journal.record({ type: "checks_ran", tree, setup, surroundings, results, ...times, ...rewrites });
  });
}
