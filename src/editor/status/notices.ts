import * as vscode from "vscode";
import { typedPart } from "../../run/protocol/panel-messages";
import { type Ask, takesFreeText } from "../../run/schema/asks";
import type { EventOf } from "../../run/schema/events";
import { explain } from "../../run/schema/stops";
import { isActive, openAsks } from "../../run/state/queries";
import { authorText, counted } from "../../run/views/wording";
import {
  attempt,
  CHOOSE_MODEL,
  KEY_ADVICE,
  oneLine,
  RESUME,
  type Remedy,
  SET_KEY,
  showMessage,
  unlinked,
} from "../messages";
import { findBestAttempt } from "../session/attempts";
import type { Turn } from "../session/turn";
import type { WindowState } from "../session/window-state";
import type { Panel } from "../webview/register";

const REVIEW: Remedy = { title: "Review Changes", command: "crewboard.reviewChanges" };
const TYPE_ANSWER = "Answer…";
const NOTIFICATION_CHARACTERS = 400;
const WATCH_MS = 500;
const RELOAD_MS = 120_000;

function createShow({ conversation }: Turn): Remedy {
  return { title: "Show", command: "crewboard.showConversation", arguments: [conversation] };
}

const createResume = ({ run }: Turn): Remedy => ({ ...RESUME, arguments: [run.id] });
const quoteRequest = ({ state }: Turn): string => `“${oneLine(typedPart(state.request), 60)}”`;

/** Nobody should allow what they have not seen whole, and a notification cuts long text and joins its lines. */
function listOfferedAnswers(ask: Ask, text: string): string[] {
  const whole = text.length <= NOTIFICATION_CHARACTERS && !ask.detail?.includes("\n");
  const short = ask.options.length <= 3 && ask.options.every((option) => option.length <= 40);
  if (ask.kind === "plan" || !whole) return [];
  return [...(short ? ask.options : []), ...(takesFreeText(ask) ? [TYPE_ANSWER] : [])];
}

function describeAsk(turn: Turn, ask: Ask, isOnShow: boolean): string {
  const text =
    ask.kind === "plan"
      ? `Crewboard's plan of ${counted(turn.state.plan?.tasks.length ?? 0, "task")} awaits your approval.`
      : `${authorText(ask.agent)} asks: ${ask.text}${ask.detail ? ` ${ask.detail}` : ""}`;
  return isOnShow ? text : `${quoteRequest(turn)}: ${text}`;
}

async function notifyAsk(turn: Turn, ask: Ask, isOnShow: boolean): Promise<void> {
  const text = describeAsk(turn, ask, isOnShow);
  const answers = listOfferedAnswers(ask, text).map((answer) => ({ title: oneLine(answer), answer }));
  const show = { title: "Show", answer: "" };
  const message = unlinked(oneLine(text, NOTIFICATION_CHARACTERS));
  const picked = await vscode.window.showWarningMessage(message, ...answers, show);
  if (picked === show) return vscode.commands.executeCommand("crewboard.showConversation", turn.conversation);
  const prompt = unlinked(oneLine(ask.text, NOTIFICATION_CHARACTERS));
  const answer =
    picked?.answer === TYPE_ANSWER
      ? await vscode.window.showInputBox({ prompt, ignoreFocusOut: true })
      : picked?.answer;
  if (!answer?.trim()) return;
  if (openAsks(turn.state).some(({ id }) => id === ask.id)) await turn.steer({ type: "answer", id: ask.id, answer });
  else showMessage("info", "That question is no longer open.");
}

/** After a reload, offers to go on with what the reload stopped. */
function offerResume(turn: Turn): void {
  if (turn.phase.kind === "paused" && turn.driver === "nobody" && Date.now() - turn.state.updatedAt < RELOAD_MS)
    showMessage("info", `${quoteRequest(turn)} is paused.`, createResume(turn), createShow(turn));
}

/** Tells the user what needs them while the panel is out of sight. In sight, its badges do that. */
export function registerNotices({ conversations, session }: WindowState, panel: Panel): vscode.Disposable {
  const told = new WeakSet<Ask>();

  function notifyAsks(): void {
    if (panel.visible()) return;
    for (const turn of conversations.followed.filter(({ driver }) => driver !== "nobody")) {
      for (const ask of openAsks(turn.state).filter((open) => !told.has(open))) {
        told.add(ask);
        void attempt(() => notifyAsk(turn, ask, turn === conversations.current));
      }
    }
  }

  function notifyAttemptsEnded(last: Turn, attempts: Turn[]): void {
    if (panel.visible() || !findBestAttempt(attempts)) return;
    showMessage("info", `Crewboard has made ${attempts.length} attempts at ${quoteRequest(last)}.`, createShow(last));
  }

  async function notifyEnd(turn: Turn, { status, stop }: EventOf<"status_changed">): Promise<void> {
    if (panel.visible() && turn === conversations.current) return;
    const attempts = conversations.followed.filter(({ run }) => turn.state.attempts?.runs.includes(run.id));
    if (attempts.length > 1) return notifyAttemptsEnded(turn, attempts);
    if (stop?.name === "account") {
      const remedy = stop.message.includes(KEY_ADVICE) ? SET_KEY : CHOOSE_MODEL;
      return showMessage("error", explain(stop), remedy, createResume(turn));
    }
    if (panel.visible() || stop?.name === "stopped" || status === "cancelled") return;
    await session.settled();
    const files = session.run === turn.run ? (session.proposal?.files.length ?? 0) : 0;
    const review = files > 0 ? [{ ...REVIEW, prepare: session.rememberProposal() }] : [];
    if (stop) showMessage("warning", explain(stop), createShow(turn), createResume(turn), ...review);
    else if (files > 0) showMessage("info", `Crewboard proposes changes to ${counted(files, "file")}.`, ...review);
    else showMessage("info", `Crewboard has finished ${quoteRequest(turn)}.`, createShow(turn));
  }

  // An ask goes out of sight when it comes while the panel is closed, and also when the panel closes later.
  const watch = setInterval(notifyAsks, WATCH_MS);
  void conversations.restored.then(() => {
    if (conversations.current && !panel.visible()) offerResume(conversations.current);
  });
  return vscode.Disposable.from(
    { dispose: () => clearInterval(watch) },
    conversations.onEvent(({ turn, event }) => {
      if (event.type === "status_changed" && !isActive(event.status)) void notifyEnd(turn, event);
    }),
  );
}
