import * as vscode from "vscode";
import type { Applied, Hunk, ProposedFile } from "../../engine/index";
import { UserError } from "../../run/errors";
import type { Choice } from "../../run/schema/revision";
import { serial } from "../../run/serial";
import { counted } from "../../run/views/wording";
import { command, oneLine, type Remedy, showMessage, unlinked } from "../messages";
import { isUndecided, undecidedHunks } from "./layout";
import { findVisibleHunk, getCursor, goToAdjacentHunk, showHunk } from "./navigation";
import type { Group, InlineReview, Target } from "./review";

type Verdict = "accept" | "reject";

const UNDO: Remedy = { title: "Undo", command: "crewboard.undo" };
const RUN_CHECKS: Remedy = { title: "Run Checks", command: "crewboard.runChecks" };

function describeConflicts({ conflicts }: Applied, lead: string): string {
  const named = conflicts.slice(0, 3).map(({ path, reason }) => `${path} (${reason.replace(/\.$/, "")})`);
  return `${lead}: ${named.join(", ")}${conflicts.length > 3 ? ` and ${conflicts.length - 3} more` : ""}.`;
}

async function reportConflicts(review: InlineReview, choice: Partial<Choice>, applied: Applied): Promise<void> {
  const rest = choice.accept?.filter((id) => !review.conflicts.has(id)) ?? [];
  const partly = rest.length > 0 && rest.length !== choice.accept?.length && !choice.fixes;
  const buttons = ["Show Conflict", ...(partly ? ["Accept the Rest"] : [])];
  const text = describeConflicts(applied, "Nothing was accepted, because of a conflict");
  const picked = await vscode.window.showWarningMessage(unlinked(text), ...buttons);
  const file = review.files.find(({ path, from }) => applied.conflicts.some((c) => [path, from].includes(c.path)));
  if (picked === "Accept the Rest") await vscode.commands.executeCommand("crewboard.acceptHunks", rest);
  else if (picked && file) await showHunk(review, file.path, file.hunks.find(({ id }) => review.conflicts.has(id))?.id);
}

async function showTally(review: InlineReview): Promise<void> {
  await review.settled();
  const hunks = review.files.flatMap((file) => file.hunks);
  const accepted = hunks.filter(({ state }) => state === "accepted").length;
  const tally = `Accepted ${accepted} of ${counted(hunks.length, "change")}.`;
  if (review.checks || accepted === 0) showMessage("info", tally, UNDO);
  else showMessage("info", `${tally} The checks have not run on this choice.`, RUN_CHECKS, UNDO);
}

/** Gives false if a conflict kept it from being made. */
async function decide(review: InlineReview, choice: Partial<Choice>): Promise<boolean> {
  const { session } = review;
  if (!session.run) return false;
  const applied = await session.run.decide(choice);
  await session.settled();
  if (applied.conflicts.length > 0) {
    await review.refresh();
    void reportConflicts(review, choice, applied);
    return false;
  }
  if (!choice.fixes && undecidedHunks(review.files).length === 0) await showTally(review);
  return true;
}

async function decideHunks(review: InlineReview, verdict: Verdict, hunks: Hunk[]): Promise<boolean> {
  const ids = hunks.filter(isUndecided).map(({ id }) => id);
  return ids.length > 0 && decide(review, { [verdict]: ids });
}

/** With `stayInFile`, as after a click, the text stays under the pointer until the file is done. */
async function advance(
  review: InlineReview,
  path: string,
  decided: Hunk | undefined,
  stayInFile: boolean,
): Promise<void> {
  const layout = review.layout(path);
  const activePath = getCursor(review)?.layout.file.path === path;
  if (!layout || !activePath || !vscode.workspace.getConfiguration("crewboard").get("review.autoAdvance")) return;
  if (stayInFile && layout.file.hunks.some(isUndecided)) return;
  const row = layout.spans.find(({ hunk }) => hunk.id === decided?.id)?.start ?? 0;
  await goToAdjacentHunk(review, 1, { path, row: row - 1 });
}

async function decideHunk(review: InlineReview, verdict: Verdict, target: Target): Promise<void> {
  const clicked = target instanceof vscode.Uri ? undefined : target?.hunk;
  const cursor = getCursor(review);
  const file = review.resolveFile(target);
  const id = clicked ?? (cursor && findVisibleHunk(cursor)?.id);
  const hunk = file?.hunks.find((candidate) => candidate.id === id);
  if (file && hunk) {
    if (await decideHunks(review, verdict, [hunk])) await advance(review, file.path, hunk, clicked !== undefined);
  } else if (!clicked) await vscode.commands.executeCommand("crewboard.nextHunk");
}

async function decideFiles(review: InlineReview, verdict: Verdict, files: (ProposedFile | undefined)[]): Promise<void> {
  const chosen = files.filter((file) => file !== undefined);
  const activePath = getCursor(review)?.layout.file.path;
  const made = await decideHunks(review, verdict, undecidedHunks(chosen));
  if (made && activePath && chosen.some(({ path }) => path === activePath))
    await advance(review, activePath, undefined, false);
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
  const { run } = review.session;
  const last = run?.state.decisions.at(-1);
  if (!run || !last) throw new UserError("There is no decision to undo.");
  const applied = await run.undo(which);
  await review.session.settled();
  if (applied.conflicts.length > 0)
    throw new UserError(
      `${describeConflicts(applied, "Nothing was undone, because of a conflict")} Revert your edits there first.`,
    );
  const [id] = [...last.accept, ...last.reject];
  const file = review.files.find(({ hunks }) => hunks.some((hunk) => hunk.id === id));
  if (file && getCursor(review)) await showHunk(review, file.path, id);
}

export function registerDecisions(review: InlineReview): vscode.Disposable {
  const queue = serial();
  /** A key pressed twice must act on the second hunk, so each command waits for the cursor to get there. */
  function queuedCommand<Arguments extends unknown[]>(
    id: `crewboard.${string}`,
    action: (...args: Arguments) => Promise<unknown>,
  ): vscode.Disposable {
    return command(id, (...args: Arguments) => queue(() => review.session.settled().then(() => action(...args))));
  }
  const byTask = (verdict: Verdict) => async (target?: string | { group: Group }) =>
    decideFiles(review, verdict, (await resolveGroup(review, target))?.files ?? []);
  return vscode.Disposable.from(
    queuedCommand("crewboard.acceptHunk", (target: Target) => decideHunk(review, "accept", target)),
    queuedCommand("crewboard.rejectHunk", (target: Target) => decideHunk(review, "reject", target)),
    queuedCommand("crewboard.acceptHunks", (accept: string[]) => decide(review, { accept })),
    queuedCommand("crewboard.acceptFile", (target: Target) =>
      decideFiles(review, "accept", [review.resolveFile(target)]),
    ),
    queuedCommand("crewboard.rejectFile", (target: Target) =>
      decideFiles(review, "reject", [review.resolveFile(target)]),
    ),
    queuedCommand("crewboard.acceptTask", byTask("accept")),
    queuedCommand("crewboard.rejectTask", byTask("reject")),
    queuedCommand("crewboard.acceptFolder", byTask("accept")),
    queuedCommand("crewboard.rejectFolder", byTask("reject")),
    queuedCommand("crewboard.acceptAll", () => decideFiles(review, "accept", review.files)),
    queuedCommand("crewboard.rejectAll", () => decideFiles(review, "reject", review.files)),
    queuedCommand("crewboard.takeFix", (finding: number) => decide(review, { fixes: [finding] })),
    queuedCommand("crewboard.undo", () => undo(review, "last")),
    queuedCommand("crewboard.undoAll", () => undo(review, "all")),
  );
}
