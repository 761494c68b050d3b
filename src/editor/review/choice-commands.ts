import * as vscode from "vscode";
import type { Run } from "../../engine/api";
import type { NextStep } from "../../engine/index";
import { typedPart } from "../../run/protocol/panel-messages";
import type { CheckResult } from "../../run/schema/verdicts";
import { describeStale } from "../../run/views/choice-text";
import { describeOutcome } from "../../run/views/verdict-text";
import { counted } from "../../run/views/wording";
import { command, logFault, oneLine, output, SHOW_LOG, showMessage, unlinked } from "../messages";
import { RUN_CHECKS } from "./decide";
import type { InlineReview } from "./review";

// What the user can do with the chosen state: their folder with the hunks that they have not rejected.

function logChecks(results: CheckResult[]): void {
  for (const result of results) output.info(`${result.command} ${describeOutcome(result)}\n${result.output}`);
}

async function runChecks(review: InlineReview, branch?: string): Promise<void> {
  const subject = branch ?? "your choice";
  const cancelled = new AbortController();
  const results = await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: unlinked(`Running the checks on ${subject}`),
      cancellable: true,
    },
    (_progress, token) => {
      token.onCancellationRequested(() => cancelled.abort());
      return review.session
        .checkChosen(cancelled.signal, branch)
        .catch((error) => (cancelled.signal.aborted ? [] : Promise.reject(error)));
    },
  );
  if (cancelled.signal.aborted) return;
  await review.refreshChoice();
  logChecks(results);
  const bad = results.find(({ outcome }) => outcome !== "passed");
  if (bad) showMessage("warning", `“${oneLine(bad.command)}” ${describeOutcome(bad)} on ${subject}.`, SHOW_LOG);
  else if (results.length === 0) showMessage("info", "This run has no checks. Name them in .crewboard/config.json.");
  else showMessage("info", `${counted(results.length, "check")} passed on ${subject}.`);
}

async function tryIt(run: Run): Promise<void> {
  const detail =
    "The terminal opens in a copy of your project that holds the proposal, less what you rejected. " +
    "What you run there, the agents' code included, can reach your files and your network.";
  const question = "Commands in this terminal are not sandboxed.";
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Open Terminal"))) return;
  const copy = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "Making a copy that holds the proposal" },
    () => run.checkOutChosen(),
  );
  const terminal = vscode.window.createTerminal({
    name: "Try It",
    cwd: copy.folder,
    iconPath: new vscode.ThemeIcon("beaker"),
    message: "A copy that holds the proposal. Not sandboxed. Edits here are thrown away when the terminal closes.",
    isTransient: true,
  });
  const closing = vscode.window.onDidCloseTerminal((closed) => {
    if (closed !== terminal) return;
    closing.dispose();
    copy.release().catch(logFault);
  });
  terminal.show();
}

async function commitToBranch(run: Run, review: InlineReview): Promise<void> {
  const words = typedPart(run.state.request)
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [run.id];
  const prepare = review.session.rememberProposal();
  const name = await vscode.window.showInputBox({
    title: "Commit to Branch",
    prompt: "A new branch gets one commit for each task. Your files and your current branch stay as they are.",
    value: `crewboard/${words.slice(0, 5).join("-").slice(0, 40)}`,
    validateInput: (text) => (text.trim() ? undefined : "Name the branch."),
  });
  if (name === undefined) return;
  const branch = name.trim();
  const { commits } = await run.commitToBranch(branch);
  const made = `Made ${counted(commits, "commit")} on ${branch}.`;
  const choice = await run.choice(branch);
  const stale = choice && describeStale(choice, branch);
  if (stale) showMessage("warning", `${made} ${stale}`, { ...RUN_CHECKS, arguments: [branch], prepare });
  else showMessage("info", made);
}

/** The command runs in the user's own terminal, as if they had typed it. */
async function takeNextStep(review: InlineReview, step: NextStep): Promise<void> {
  const { text, path, run } = step;
  if (!run) return vscode.commands.executeCommand("vscode.open", review.realUri(path));
  const terminal = vscode.window.createTerminal({ name: text, cwd: review.realUri(run.folder) });
  terminal.show();
  terminal.sendText(run.command);
  await review.markTaken(step);
}

export function registerChoiceCommands(review: InlineReview): vscode.Disposable {
  const onRun = (action: (run: Run) => Promise<void>) => () => review.session.run && action(review.session.run);
  return vscode.Disposable.from(
    command("crewboard.runChecks", (branch?: unknown) =>
      runChecks(review, typeof branch === "string" ? branch : undefined),
    ),
    command("crewboard.takeNextStep", (step: NextStep) => takeNextStep(review, step)),
    command("crewboard.tryIt", onRun(tryIt)),
    command(
      "crewboard.commitToBranch",
      onRun((run) => commitToBranch(run, review)),
    ),
    command("crewboard.showChecks", () => {
      logChecks(review.choice?.checks ?? []);
      output.show();
    }),
  );
}
