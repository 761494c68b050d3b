import * as vscode from "vscode";
import type { Applied } from "../../engine/index";
import type { Choice } from "../../run/schema/revision";
import { describeProgress, describeStale } from "../../run/views/choice-text";
import { counted } from "../../run/views/wording";
import { attempt, type Remedy, showMessage, unlinked } from "../messages";
import type { Session } from "../session/session";
import { showHunk } from "./navigation";
import type { InlineReview } from "./review";

// Making a choice, and telling the user what came of it.

const UNDO: Remedy = { title: "Undo", command: "crewboard.undo" };
export const RUN_CHECKS: Remedy = { title: "Run Checks", command: "crewboard.runChecks" };
const SHOWN_CONFLICTS = 3;

export function describeConflicts({ conflicts }: Applied, lead: string): string {
  const named = conflicts.slice(0, SHOWN_CONFLICTS).map(({ path, reason }) => `${path} (${reason.replace(/\.$/, "")})`);
  const more = conflicts.length - named.length;
  return `${lead}: ${named.join(", ")}${more > 0 ? ` and ${more} more` : ""}.`;
}

async function reportConflicts(review: InlineReview, choice: Partial<Choice>, applied: Applied): Promise<void> {
  const rest = choice.accept?.filter((id) => !review.conflicts.has(id)) ?? [];
  const partly = rest.length > 0 && rest.length !== choice.accept?.length && !choice.fixes;
  const buttons = ["Show Conflict", ...(partly ? ["Accept the Rest"] : [])];
  const text = describeConflicts(
    applied,
    choice.reopen ? "Nothing was taken out" : "Nothing was accepted, because of a conflict",
  );
  const returnToProposal = review.session.rememberProposal();
  const picked = await vscode.window.showWarningMessage(unlinked(text), ...buttons);
  if (picked) await returnToProposal();
  const paths = new Set<string | undefined>(applied.conflicts.map(({ path }) => path));
  const file = review.files.find(({ path, from }) => paths.has(path) || paths.has(from));
  if (picked === "Accept the Rest") await vscode.commands.executeCommand("crewboard.acceptHunks", rest);
  else if (picked && file) await showHunk(review, file.path, file.hunks.find(({ id }) => review.conflicts.has(id))?.id);
}

async function showTally(review: InlineReview): Promise<void> {
  const prepare = review.session.rememberProposal();
  await review.refreshChoice();
  const { decisions, choice, nextSteps } = review;
  const accepted = decisions.filter(([{ state }]) => state === "accepted").length;
  const tally = `Accepted ${accepted} of ${counted(decisions.length, "change")}.`;
  const stale = accepted > 0 && choice && describeStale(choice);
  const undo = { ...UNDO, prepare };
  if (stale) showMessage("info", `${tally} ${stale}`, { ...RUN_CHECKS, prepare }, undo);
  else showMessage("info", tally, undo);
  if (nextSteps.length === 0) return;
  const buttons = nextSteps.map((step) => ({
    title: step.run?.command ?? `Open ${step.path}`,
    command: "crewboard.takeNextStep",
    arguments: [step],
    prepare,
  }));
  showMessage("warning", `Still to do: ${nextSteps.map(({ text }) => text).join(". ")}.`, ...buttons);
}

/** If a crash left files half written, says so and lets the user choose. Gives false if there was none. */
export async function offerRecovery(session: Session): Promise<boolean> {
  const { project } = session;
  const interrupted = await project?.interruptedWrite();
  if (!project || !interrupted) return false;
  const question = vscode.window.showWarningMessage(
    unlinked(describeProgress(interrupted)),
    "Finish It",
    "Take It Back",
  );
  const recover = async (picked: string): Promise<void> => {
    const run = session.run?.id === interrupted.run ? session.run : await project.open(interrupted.run);
    await run.recover(picked === "Finish It" ? "finish" : "roll_back");
  };
  void question.then((picked) => picked && attempt(() => recover(picked)));
  return true;
}

/** Gives false if it was not made. */
export async function decide(review: InlineReview, choice: Partial<Choice>): Promise<boolean> {
  const { session } = review;
  if (!session.run || (await offerRecovery(session))) return false;
  const applied = await session.run.decide(choice);
  await session.refreshProposal();
  if (applied.conflicts.length > 0) {
    await review.refreshConflicts();
    void attempt(() => reportConflicts(review, choice, applied));
    return false;
  }
  if (review.open && !choice.fixes && review.undecided.length === 0) await showTally(review);
  return true;
}
