import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { UserError } from "../../run/errors";
import { listSome } from "../../run/views/choice-text";
import { counted } from "../../run/views/wording";
import { logFault, oneLine, showMessage } from "../messages";
import { queuedCommand } from "./commands";
import { decide, describeConflicts, offerRecovery } from "./decide";
import type { Group } from "./grouping";
import { isUndecided, undecidedHunks } from "./layout";
import { findDecisionAtCursor, getCursor, goToAdjacentChange, showHunk } from "./navigation";
import type { Decision, InlineReview, Target } from "./review";

type Verdict = "accept" | "reject";

const listIds = (decisions: Decision[]): string[] => decisions.flat().map(({ id }) => id);

/** With `stayInFile`, as after a click, the text stays under the pointer until the file is done. */
async function advance(
  review: InlineReview,
  path: string,
  decided: Decision | undefined,
  stayInFile: boolean,
): Promise<void> {
  const layout = review.layout(path);
  const isActive = getCursor(review)?.layout.file.path === path;
  if (!layout || !isActive || !vscode.workspace.getConfiguration("crewboard").get("review.autoAdvance")) return;
  if (stayInFile && layout.file.hunks.some(isUndecided)) return;
  const row = layout.spans.find(({ hunk }) => hunk.id === decided?.[0].id)?.start ?? 0;
  await goToAdjacentChange(review, 1, { path, row: row - 1 });
}

async function decideChange(review: InlineReview, verdict: Verdict, target: Target): Promise<void> {
  const isClick = !(target instanceof vscode.Uri) && target?.hunk !== undefined;
  const cursor = getCursor(review);
  const file = review.resolveFile(target);
  const decision = isClick ? review.resolveDecision(target) : cursor && findDecisionAtCursor(review, cursor);
  if (!file || !decision) {
    if (!isClick) await goToAdjacentChange(review, 1, cursor && { path: cursor.layout.file.path, row: cursor.row - 1 });
    return;
  }
  // A lens lingers for a moment after its decision.
  if (!isUndecided(decision[0])) return;
  if (await decide(review, { [verdict]: listIds([decision]) })) await advance(review, file.path, decision, isClick);
}

async function decideFiles(review: InlineReview, verdict: Verdict, files: (ProposedFile | undefined)[]): Promise<void> {
  const chosen = files.filter((file) => file !== undefined);
  const activePath = getCursor(review)?.layout.file.path;
  const open = review.listDecisionsIn(chosen).filter((hunks) => isUndecided(hunks[0]) && review.canDecide(hunks));
  if (open.length === 0) return;
  const made = await decide(review, { [verdict]: listIds(open) });
  if (made && activePath && chosen.some(({ path }) => path === activePath))
    await advance(review, activePath, undefined, false);
}

async function changeDecision(review: InlineReview, target: Target): Promise<void> {
  const decision = review.resolveDecision(target);
  if (!decision || isUndecided(decision[0])) return;
  const ids = listIds([decision]);
  await decide(review, decision[0].state === "accepted" ? { reopen: ids, reject: ids } : { accept: ids });
}

function splitDecision(review: InlineReview, target: Target): void {
  const cursor = getCursor(review);
  const decision = review.resolveDecision(target) ?? (cursor && findDecisionAtCursor(review, cursor));
  if (decision) review.splitGroup(decision[0].group);
}

async function takeFix(review: InlineReview, finding: number): Promise<void> {
  const fix = review.session.proposal?.fixes.find((offer) => offer.finding === finding);
  const warnings = [
    ...(fix?.onRejected ? ["It builds on a change that you rejected. That change is written to your file too."] : []),
    ...(fix?.flags ?? []).map(({ message }) => message),
  ];
  if (warnings.length > 0) {
    const options = { modal: true, detail: warnings.join("\n\n") };
    if (!(await vscode.window.showWarningMessage(`Take this fix to ${fix?.path}?`, options, "Take Fix"))) return;
  }
  await decide(review, { fixes: [finding] });
}

/** The group that a row of the tree or an id names, or else the task of the file on show. */
async function resolveGroup(review: InlineReview, target?: string | { group: Group }): Promise<Group | undefined> {
  if (typeof target === "object") return review.groups().find(({ id }) => id === target.group.id);
  const tasks = review.groups("task");
  if (target !== undefined) return tasks.find(({ id }) => id === target);
  const file = getCursor(review)?.layout.file;
  if (file) return tasks.find(({ files }) => files.some(({ path }) => path === file.path));
  const picks = tasks
    .filter(({ files }) => undecidedHunks(files).length > 0)
    .map((group) => ({ label: oneLine(group.title), description: counted(group.files.length, "file"), group }));
  return (await vscode.window.showQuickPick(picks, { placeHolder: "Which task's changes?" }))?.group;
}

async function undo(review: InlineReview, which: "last" | "all"): Promise<void> {
  const { session } = review;
  if (!session.run || (await offerRecovery(session))) return;
  if (session.run.state.decisions.length === 0) throw new UserError("There is no decision to undo.");
  const before = new Map(review.decisions.flat().map(({ id, state }) => [id, state]));
  const undone = await session.run.undo(which);
  await session.refreshProposal();
  const { conflicts, absent, lost } = undone;
  if (conflicts.length > 0)
    throw new UserError(
      `${describeConflicts(undone, "Nothing was undone, because of a conflict")} Revert your edits there first.`,
    );
  if (lost.length > 0)
    showMessage("warning", `What you rejected in ${listSome(lost)} no longer fits, and is not offered again.`);
  const changed = review.decisions.flat().find(({ id, state }) => before.get(id) !== state);
  const file = changed && review.findFileWith(changed.id);
  if (file && getCursor(review)) await showHunk(review, file.path, changed.id);
  if (!changed && absent.length > 0)
    showMessage("info", `What was accepted in ${listSome(absent)} is not in your files now.`);
}

export function registerDecisions(review: InlineReview): vscode.Disposable {
  const byFile = (verdict: Verdict) => (target: Target) => decideFiles(review, verdict, [review.resolveFile(target)]);
  const byGroup = (verdict: Verdict) => async (target?: string | { group: Group }) =>
    decideFiles(review, verdict, (await resolveGroup(review, target))?.files ?? []);
  review.session.restored.then(() => offerRecovery(review.session)).catch(logFault);
  return vscode.Disposable.from(
    queuedCommand(review, "crewboard.acceptHunk", (target: Target) => decideChange(review, "accept", target)),
    queuedCommand(review, "crewboard.rejectHunk", (target: Target) => decideChange(review, "reject", target)),
    queuedCommand(review, "crewboard.acceptHunks", (accept: string[]) => decide(review, { accept })),
    queuedCommand(review, "crewboard.changeDecision", (target: Target) => changeDecision(review, target)),
    queuedCommand(review, "crewboard.splitDecision", (target: Target) => splitDecision(review, target)),
    queuedCommand(review, "crewboard.acceptFile", byFile("accept")),
    queuedCommand(review, "crewboard.rejectFile", byFile("reject")),
    queuedCommand(review, "crewboard.acceptTask", byGroup("accept")),
    queuedCommand(review, "crewboard.rejectTask", byGroup("reject")),
    queuedCommand(review, "crewboard.acceptFolder", byGroup("accept")),
    queuedCommand(review, "crewboard.rejectFolder", byGroup("reject")),
    queuedCommand(review, "crewboard.acceptAll", () => decideFiles(review, "accept", review.files)),
    queuedCommand(review, "crewboard.rejectAll", () => decideFiles(review, "reject", review.files)),
    queuedCommand(review, "crewboard.takeFix", (finding: number) => takeFix(review, finding)),
    queuedCommand(review, "crewboard.undo", () => undo(review, "last")),
    queuedCommand(review, "crewboard.undoAll", () => undo(review, "all")),
  );
}
