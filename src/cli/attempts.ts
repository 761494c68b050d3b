import type { Project, Run, RunRequest, SettingsInput } from "../engine/index";
import { UserError } from "../run/errors";
import { LIMITS } from "../run/limits";
import { type AttemptSummary, describeVerdicts, rankAttempts, summarizeAttempt } from "../run/views/attempts";
import { addCosts, dollarsText, STATUS_WORDS } from "../run/views/wording";
import { eventLines } from "./event-text";
import { type DriveOptions, toSettings } from "./options";
import { EXIT, err, indented, out, printJson } from "./output";
import { conclude, driveQuietly, stopAtSignal } from "./watching";

export interface AttemptOptions {
  attempts?: number;
  attemptModel?: string[];
}

export function countAttempts({ attempts, attemptModel = [] }: AttemptOptions): number {
  const count = attempts ?? Math.max(attemptModel.length, 1);
  if (count > LIMITS.runsOfOneRequest)
    throw new UserError(`A request has at most ${LIMITS.runsOfOneRequest} attempts.`);
  if (attemptModel.length > count) throw new UserError("There are more models than attempts. Raise --attempts.");
  return count;
}

function listSettings(options: DriveOptions & AttemptOptions): SettingsInput[] {
  const { attemptModel = [], model } = options;
  return Array.from({ length: countAttempts(options) }, (_, index) =>
    toSettings({ ...options, model: attemptModel[index] ?? model }),
  );
}

function showEvents(run: Run, number: number, json: boolean): void {
  if (json) for (const event of run.events()) printJson({ ...event, attempt: number });
  run.subscribe({
    onEvent(event) {
      if (json) printJson({ ...event, attempt: number });
      const lines = eventLines(event, run.state, err, { steps: true }).filter(Boolean);
      err.say(...lines.map((line) => `${err.paint("dim", `[${number}]`)} ${line}`));
    },
  });
}

const formatCost = (usd: number | null): string => (usd === null ? "cost unknown" : dollarsText(usd));

function describeAttempt(attempt: AttemptSummary): string {
  const { run, model, status, cost_usd } = attempt;
  return [run, model, STATUS_WORDS[status], describeVerdicts(attempt), formatCost(cost_usd)]
    .filter(Boolean)
    .join(" · ");
}

/** Drives several whole runs of a request side by side, and concludes with the best. */
export async function runAttempts(
  project: Project,
  request: RunRequest,
  options: DriveOptions & AttemptOptions,
): Promise<number> {
  const runs = await project.createAttempts(request, listSettings(options));
  for (const [index, run] of runs.entries()) showEvents(run, index + 1, options.json ?? false);
  const interrupted = await stopAtSignal(runs, () => Promise.all(runs.map((run) => driveQuietly(run))));
  const ranked = rankAttempts(runs);
  const attempts = ranked.map(({ state }) => summarizeAttempt(state));
  const total = formatCost(addCosts(attempts.map(({ cost_usd }) => cost_usd)));
  const to = options.json ? err : out;
  to.say(
    "",
    to.paint("bold", `The attempts, best first · ${total} in all`),
    ...attempts.map((one) => indented(describeAttempt(one))),
  );
  to.say("`crewboard show`, `diff` and `apply` take an attempt's id, and otherwise use the best.");
  return ranked[0] ? conclude(ranked[0], options, interrupted, { attempts }) : EXIT.failed;
}
