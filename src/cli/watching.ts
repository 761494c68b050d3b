import type { Run } from "../engine/index";
import { errorMessage, UserError } from "../run/errors";
import type { SettingsInput } from "../run/schema/settings";
import { currentReview, isCritique } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import type { ChoiceStatus } from "../run/views/choice-text";
import { resultOf } from "../run/views/result";
import { applyIfChecked } from "./applying";
import type { DriveOptions } from "./options";
import { EXIT, err, out, plain, printJson } from "./output";
import { planLines } from "./plan-text";
import { showProgress } from "./progress";
import { answerAtTerminal } from "./questions";
import { SIGNALS } from "./signals";
import { summaryLines } from "./summary";

export function requireTerminalOrYes({ yes }: DriveOptions): void {
  if (!yes && !process.stdin.isTTY)
    throw new UserError("Nobody can approve a plan, because stdin is no terminal. Add --yes.");
}

function toExitCode({ status }: RunState): number {
  if (status === "ready") return EXIT.ok;
  return status === "needs_attention" || status === "paused" ? EXIT.attention : EXIT.failed;
}

/** Does the work, and stops the runs at a signal. True if one came. */
export async function stopAtSignal(runs: readonly Run[], work: () => Promise<unknown>): Promise<boolean> {
  let interrupted = false;
  const interrupt = (): void => {
    // Whoever presses Ctrl+C twice will not wait. The sandbox ends its commands when this process is gone.
    if (interrupted) process.exit(EXIT.interrupted);
    interrupted = true;
    for (const run of runs) void run.stop();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    await work();
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
  return interrupted;
}

/** Throws no error that the run has recorded as the reason why it failed, since the summary says that. */
export async function driveQuietly(run: Run, drive?: Parameters<Run["drive"]>[0]): Promise<void> {
  try {
    await run.drive(drive);
  } catch (error) {
    if (run.state.stop?.name !== "crashed" || run.state.stop.message !== errorMessage(error)) throw error;
    if (process.env.CREWBOARD_DEBUG) console.error(error);
  }
}

/** Drives a run with its progress on the screen. True if a signal stopped it. */
export async function watch(
  run: Run,
  drive: Parameters<Run["drive"]>[0],
  { asks }: { asks: boolean },
): Promise<boolean> {
  if (run.state.planStage === "proposed") err.say(...planLines(run.state, err));
  const progress = showProgress(run);
  const stopAnswering = asks ? answerAtTerminal(run, progress) : undefined;
  try {
    return await stopAtSignal([run], () => driveQuietly(run, drive));
  } finally {
    stopAnswering?.();
    progress.end();
  }
}

/** What `run`, `resume` and `revise` share. `settings` are absent for a run that has just been created. */
export async function driveToEnd(
  run: Run,
  options: DriveOptions,
  settings?: SettingsInput,
  retry = true,
): Promise<number> {
  const { state } = run;
  if (settings?.replay ?? state.settings.replay)
    err.say(
      err.paint(
        "yellow",
        "This is a replay: the model's replies are recorded. The tools, the sandbox and the checks are real.",
      ),
    );
  if (options.json) {
    if (!settings) for (const event of run.events()) printJson(event);
    run.subscribe({ onEvent: printJson });
  }
  const interrupted = await watch(run, { settings, retry }, { asks: !options.yes });
  return conclude(run, options, interrupted);
}

/** Tells how a run has ended, applies it if that was asked for, and gives the exit code. `more` joins the result. */
export async function conclude(
  run: Run,
  options: DriveOptions,
  interrupted: boolean,
  more: object = {},
): Promise<number> {
  const { state } = run;
  const to = options.json ? err : out;
  const files = await run.files();
  to.say("", ...summaryLines(state, await run.proposal(), to, { screenshots: await run.saveScreenshots() }));
  let code = interrupted ? EXIT.interrupted : toExitCode(state);
  let choice: ChoiceStatus | undefined;
  if (options.apply && code === EXIT.ok && files.length > 0)
    try {
      ({ code, choice } = await applyIfChecked(run, state.settings, to));
    } catch (error) {
      err.say(plain(`The run is ready, but its proposal was not applied: ${errorMessage(error)}`));
      code = EXIT.attention;
    }
  else if (files.length > 0 && state.decisions.length === 0)
    to.say("Nothing is applied yet. See it with `crewboard diff`, then `crewboard review` or `crewboard apply`.");
  if (isCritique(state) && currentReview(state)?.findings.some(({ fix }) => fix))
    to.say("`crewboard review` offers each fix.");
  if (options.json) printJson({ ...resultOf(state, files, choice), ...more });
  return code;
}
