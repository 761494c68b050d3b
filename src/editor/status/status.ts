import * as vscode from "vscode";
import type { Run } from "../../engine/api";
import { typedPart } from "../../run/protocol/panel-messages";
import { hasWorkLeft, isActive, openAsks } from "../../run/state/queries";
import { costText, counted, STATUS_WORDS } from "../../run/views/wording";
import { oneLine } from "../messages";
import type { InlineReview } from "../review/review";
import type { Session } from "../session/session";

interface Appearance {
  icon: string;
  words: string;
  urgent?: boolean;
  command?: string;
}

function chooseAppearance(run: Run, undecided: number): Appearance {
  const { status, tasks } = run.state;
  const [ask] = isActive(status) ? openAsks(run.state) : [];
  const words = STATUS_WORDS[status];
  if (ask)
    return { icon: "bell-dot", words: ask.kind === "plan" ? "Plan awaits approval" : "Waiting for you", urgent: true };
  if (isActive(status) && run.driver() === "nobody") return { icon: "debug-pause", words: "Interrupted" };
  const done = tasks.filter((task) => task.status === "done").length;
  if (isActive(status))
    return { icon: "loading~spin", words: status === "building" ? `${words} ${done}/${tasks.length}` : words };
  if (status === "ready" && undecided > 0)
    return {
      icon: "diff-multiple",
      words: `Review ${counted(undecided, "change")}`,
      command: "crewboard.reviewChanges",
    };
  const icons = { ready: "pass", paused: "debug-pause", cancelled: "circle-slash" };
  return { icon: status in icons ? icons[status as keyof typeof icons] : "warning", words };
}

/** What the manifest's `when` clauses ask, each under `crewboard.`. */
function computeContextKeys({ run, proposal, driver }: Session, review: InlineReview): Record<string, unknown> {
  const state = run?.state;
  const driven = driver === "here" || driver === "elsewhere";
  return {
    hasRun: run !== undefined,
    canStop: driven && state?.status !== "ready",
    canResume: state !== undefined && !driven && hasWorkLeft(state),
    canFollowUp: state !== undefined && !isActive(state.status) && state.status !== "cancelled",
    awaitsApproval: state !== undefined && openAsks(state).some(({ kind }) => kind === "plan"),
    hasProposal: (proposal?.files.length ?? 0) > 0,
    reviewIsOpen: review.open,
    canDecide: review.undecided.some((hunks) => review.canDecide(hunks)),
    canUndo: driver !== "elsewhere" && (state?.decisions.length ?? 0) > 0,
    hasConflicts: review.conflicts.size > 0,
    grouping: review.grouping,
  };
}

/** Keeps the status bar item, and which commands are on offer, in step with the run. */
export function registerStatus(session: Session, review: InlineReview): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("crewboard.status", vscode.StatusBarAlignment.Left);
  item.name = "Crewboard";
  const told = new Map<string, unknown>();

  function showItem(run: Run, undecided: number): void {
    const { icon, words, urgent, command = "crewboard.showPanel" } = chooseAppearance(run, undecided);
    const cost = run.state.settings.replay ? "replay" : costText(run.state.spend);
    item.text = `$(${icon}) ${words} · ${cost}`;
    item.tooltip = `Crewboard: ${oneLine(typedPart(run.state.request))}`;
    item.accessibilityInformation = { label: `Crewboard: ${words}, ${cost}` };
    item.backgroundColor = urgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = command;
    item.show();
  }

  function update(): void {
    const undecided = review.undecided.length;
    if (session.run) showItem(session.run, undecided);
    for (const [key, value] of Object.entries(computeContextKeys(session, review))) {
      if (told.get(key) !== value) void vscode.commands.executeCommand("setContext", `crewboard.${key}`, value);
      told.set(key, value);
    }
  }

  update();
  return vscode.Disposable.from(
    item,
    session.onDidSwapRun(update),
    session.onEvent(({ type }) => type.startsWith("call_") || update()),
    review.onDidChange(update),
  );
}
