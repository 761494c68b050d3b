import type { Run, SettingsInput } from "../engine/index";
import type { CheckResult } from "../run/schema/verdicts";
import { type ChoiceStatus, describeDifferences, describeRewritten, describeStale } from "../run/views/choice-text";
import { EXIT, type Output } from "./output";
import { showProgress } from "./progress";
import { answerAtTerminal, readLine } from "./questions";
import { holdingSignals } from "./signals";
import { resultLines } from "./summary";

export interface CheckOutcome {
  code: number;
  checks?: CheckResult[];
}

export function hasSomeoneToAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Runs the checks on the user's choice, or on a branch, and tells how they went. */
export function runChecks(run: Run, settings: SettingsInput, to: Output, branch?: string): Promise<CheckOutcome> {
  return holdingSignals(async (interrupted) => {
    const progress = showProgress(run);
    const stopAnswering = answerAtTerminal(run, progress);
    const checks = await run
      .checkChosen(interrupted, { unattended: !hasSomeoneToAsk(), ...settings }, branch)
      .catch((error: unknown) => (interrupted.aborted ? undefined : Promise.reject(error)))
      .finally(() => {
        stopAnswering();
        progress.end();
      });
    if (!checks) return { code: EXIT.interrupted };
    to.say(...(checks.length > 0 ? resultLines(run.state, checks, to) : ["This run has no checks."]));
    const choice = await run.choice(branch);
    const rewritten = choice && describeRewritten(choice);
    if (rewritten) to.say(to.paint("yellow", rewritten));
    const isVerified = !rewritten && checks.every(({ outcome }) => outcome === "passed");
    return { code: isVerified ? EXIT.ok : EXIT.attention, checks };
  });
}

/** Says if no passing check vouches for the choice, and offers to run the checks. Gives the exit code. */
export async function offerChecks(run: Run, choice: ChoiceStatus, to: Output, branch?: string): Promise<number> {
  const stale = describeStale(choice, branch);
  if (!stale) {
    const caveat = choice.checks?.length === 0 ? describeDifferences(choice, branch) : describeRewritten(choice);
    if (caveat) to.say(to.paint("yellow", caveat));
    if (choice.checks?.some(({ outcome }) => outcome !== "passed"))
      to.say(...resultLines(run.state, choice.checks, to));
    return EXIT.ok;
  }
  to.say(to.paint("yellow", stale));
  const answer = hasSomeoneToAsk() ? await readLine("Run them now? y or n: ") : undefined;
  if (answer && /^y(es)?$/i.test(answer)) return (await runChecks(run, {}, to, branch)).code;
  to.say(
    to.paint(
      "yellow",
      `Run them with \`crewboard check ${run.id}${branch === undefined ? "" : ` --branch ${branch}`}\`.`,
    ),
  );
  return EXIT.ok;
}
