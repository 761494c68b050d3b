import * as vscode from "vscode";
import { typedPart } from "../../run/protocol/panel-messages";
import { hasWorkLeft, openAsks } from "../../run/state/queries";
import { hasEnded, type Phase } from "../../run/views/phase";
import { conversationCostText, counted } from "../../run/views/wording";
import { oneLine } from "../messages";
import type { InlineReview } from "../review/review";
import type { Turn } from "../session/turn";
import type { WindowState } from "../session/window-state";

const BUSY = "loading~spin";
const ICONS: Record<Phase["kind"], string> = {
  planning: BUSY,
  awaiting_approval: "bell-dot",
  asking: "bell-dot",
  building: BUSY,
  checking: BUSY,
  reviewing: BUSY,
  ready: "pass",
  paused: "debug-pause",
  needs_attention: "warning",
  failed: "warning",
  cancelled: "circle-slash",
};

function chooseAppearance({ kind, words }: Phase, undecided: number): { icon: string; words: string; command: string } {
  if (kind === "ready" && undecided > 0)
    return {
      icon: "diff-multiple",
      words: `Review ${counted(undecided, "change")}`,
      command: "crewboard.reviewChanges",
    };
  return { icon: ICONS[kind], words, command: "crewboard.showPanel" };
}

/** What the manifest's `when` clauses ask about the turn on show, each under `crewboard.`. */
function computeTurnKeys(turn: Turn | undefined): Record<string, unknown> {
  const state = turn?.state;
  const isDriven = turn !== undefined && turn.driver !== "nobody";
  return {
    hasRun: turn !== undefined,
    canStop: isDriven && state?.status !== "ready",
    canResume: state !== undefined && !isDriven && hasWorkLeft(state),
    canFollowUp: turn !== undefined && hasEnded(turn.state) && !turn.isReplay,
    awaitsApproval: state !== undefined && openAsks(state).some(({ kind }) => kind === "plan"),
  };
}

/** What they ask about the open proposal. */
function computeProposalKeys(review: InlineReview): Record<string, unknown> {
  const { run, proposal, driver } = review.session;
  const state = run?.state;
  return {
    canRequestChanges: review.open && state?.settings.replay === undefined,
    hasProposal: (proposal?.files.length ?? 0) > 0,
    reviewIsOpen: review.open,
    canDecide: review.undecided.some((hunks) => review.canDecide(hunks)),
    canUndo: driver !== "elsewhere" && (state?.decisions.length ?? 0) > 0,
    hasConflicts: review.conflicts.size > 0,
    grouping: review.grouping,
  };
}

/** Keeps the status bar item, and which commands are on offer, in step with the conversation on show. */
export function registerStatus({ conversations, list }: WindowState, review: InlineReview): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("crewboard.status", vscode.StatusBarAlignment.Left);
  item.name = "Crewboard";
  const told = new Map<string, unknown>();

  function showItem(turn: Turn, undecided: number): void {
    const { icon, words, command } = chooseAppearance(turn.phase, undecided);
    const cost = turn.isReplay
      ? "replay"
      : conversationCostText(turn.state.spend, conversations.history?.earlier ?? []);
    const waiting = list.rows.filter(({ id, needs_user }) => needs_user && id !== turn.conversation).length;
    const text = [words, cost, waiting > 0 && `${waiting} more waiting`].filter(Boolean).join(" · ");
    item.text = `$(${icon}) ${text}`;
    item.tooltip = `Crewboard: ${oneLine(typedPart(turn.state.request))}`;
    item.accessibilityInformation = { label: `Crewboard: ${text}` };
    item.backgroundColor = turn.needsUser ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = command;
    item.show();
  }

  function update(): void {
    const { current } = conversations;
    if (current) showItem(current, review.undecided.length);
    const keys = { ...computeTurnKeys(current), ...computeProposalKeys(review) };
    for (const [key, value] of Object.entries(keys)) {
      if (told.get(key) !== value) void vscode.commands.executeCommand("setContext", `crewboard.${key}`, value);
      told.set(key, value);
    }
  }

  update();
  return vscode.Disposable.from(
    item,
    conversations.onDidShow(update),
    conversations.onEvent(({ turn, event }) => {
      if (turn === conversations.current && !event.type.startsWith("call_")) update();
    }),
    list.onDidChange(update),
    review.onDidChange(update),
  );
}
