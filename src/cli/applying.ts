import type { Applied, Proposal, Run, SettingsInput } from "../engine/index";
import { isCritique } from "../run/state/queries";
import { type ChoiceStatus, describeStale, listSome } from "../run/views/choice-text";
import { counted } from "../run/views/wording";
import { offerChecks, runChecks } from "./checking";
import { nameOpenProposal } from "./current-project";
import { EXIT, err, indented, type Output, plain } from "./output";
import { holdingSignals } from "./signals";

/** Ctrl+C never leaves the files half written: the work either has not begun to write, or is done to its end. */
export function withoutInterruption(work: () => Promise<number>): Promise<number> {
  return holdingSignals(async (interrupted) => {
    const code = await work().catch((error: unknown) => {
      // A terminal's Ctrl+C also ends the git that prepares the writes.
      if (!interrupted.aborted) throw error;
      err.say("Interrupted. No file is left half changed.");
    });
    return interrupted.aborted || code === undefined ? EXIT.interrupted : code;
  });
}

function reportConflicts({ conflicts }: Applied, wayOut: string): number {
  err.say(
    err.paint("red", "Nothing was written, because of these conflicts:"),
    ...conflicts.map(({ path, reason }) => indented(`${path}: ${reason}`)),
    wayOut,
  );
  return EXIT.attention;
}

export async function reportNextSteps(run: Run, to: Output): Promise<void> {
  const steps = await run.nextSteps();
  if (steps.length > 0) to.say(to.paint("bold", "Still to do:"));
  for (const { kind, text, path, run: way } of steps) {
    if (way) to.say(indented(`${text}: ${way.command}${way.folder === "." ? "" : ` (in ${way.folder})`}`));
    else to.say(indented(kind === "set_variable" ? `${text}, as in ${path}` : text));
  }
}

/** Nobody reads a fix that is taken in bulk, so it must stay within what was proposed, flagged and reviewed. */
function whyLeftOut({ onRejected, outside, flags }: Proposal["fixes"][number]): string | undefined {
  if (onRejected) return "it needs a hunk that you rejected.";
  if (flags) return `it needs a close look. ${flags.map(({ message }) => message).join(" ")}`;
  return outside && "the proposal does not change that file.";
}

async function acceptUndecided(run: Run, withFixes: boolean, to: Output): Promise<number> {
  const { files = [], fixes = [], protectedFixes = [] } = (await run.proposal()) ?? {};
  const accept = files.flatMap(({ hunks }) => hunks.filter(({ state }) => state === "undecided").map(({ id }) => id));
  const taken: number[] = [];
  for (const fix of withFixes ? fixes.filter((offer) => !offer.taken) : []) {
    const why = whyLeftOut(isCritique(run.state) ? { ...fix, outside: undefined } : fix);
    if (why) to.say(plain(`Left out a fix to ${fix.path}, because ${why} \`crewboard review\` offers it.`));
    else taken.push(fix.finding);
  }
  for (const { path, protection } of withFixes ? protectedFixes : [])
    to.say(plain(`Left out a fix to ${path}, because that file ${protection}. Edit it yourself.`));
  const applied = await run.decide({ accept, fixes: taken });
  const { written, conflicts } = applied;
  if (conflicts.length > 0)
    return reportConflicts(applied, "Merge those changes by hand, or take the rest, with `crewboard review`.");
  to.say(
    written.length > 0
      ? `Applied the proposal to ${counted(written.length, "file")}.`
      : "There is nothing left to apply.",
  );
  return EXIT.ok;
}

/** Accepts every undecided hunk, and says whether the checks hold for the result. */
export async function applyProposal(
  run: Run,
  { withFixes = false }: { withFixes?: boolean },
  to: Output,
): Promise<number> {
  const takesFixes = withFixes && isCritique(run.state);
  const isOver = run.state.status === "ready" || isCritique(run.state);
  if (isOver && !takesFixes && (await run.files()).length === 0) {
    to.say("This run proposes no change.");
    await nameOpenProposal(run, "apply");
    return EXIT.ok;
  }
  const code = await withoutInterruption(() => acceptUndecided(run, withFixes, to));
  if (code !== EXIT.ok) return code;
  await reportNextSteps(run, to);
  const choice = await run.choice();
  return choice ? offerChecks(run, choice, to) : EXIT.ok;
}

/** For `--apply`: if the folder has changed during the run, the checks run on it first, and must pass. */
export async function applyIfChecked(
  run: Run,
  settings: SettingsInput,
  to: Output,
): Promise<{ code: number; choice?: ChoiceStatus }> {
  const choice = await run.choice();
  const stale = choice && describeStale(choice);
  if (choice && stale && (await run.conflicts()).length === 0) {
    to.say(to.paint("yellow", `${stale} Running them again.`));
    const { code, checks } = await runChecks(run, settings, to);
    choice.checks = checks;
    if (code !== EXIT.ok) {
      to.say("Nothing was applied. `crewboard apply` applies it all the same.");
      return { code, choice };
    }
  }
  const code = await withoutInterruption(() => acceptUndecided(run, false, to));
  if (code === EXIT.ok) await reportNextSteps(run, to);
  return { code, choice };
}

export function undoAll(run: Run, to: Output): Promise<number> {
  return withoutInterruption(async () => {
    const undone = await run.undo("all");
    const { written, conflicts, absent, lost } = undone;
    if (conflicts.length > 0)
      return reportConflicts(undone, "Put those lines back as they were applied, then try again.");
    if (written.length > 0) to.say(`Took back the changes to ${counted(written.length, "file")}.`);
    else if (absent.length === 0) to.say("No applied change was left to take back.");
    if (absent.length > 0)
      to.say(
        plain(
          `What was applied to ${listSome(absent)} is not in your folder now. If it is stashed or on another branch, undo again once it is back.`,
        ),
      );
    if (lost.length > 0)
      to.say(plain(`What you rejected in ${listSome(lost)} no longer fits, and is not offered again.`));
    return EXIT.ok;
  });
}
