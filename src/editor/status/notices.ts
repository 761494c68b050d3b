import * as vscode from "vscode";
import { typedPart } from "../../run/protocol/panel-messages";
import { type Ask, takesFreeText } from "../../run/schema/asks";
import type { EventOf } from "../../run/schema/events";
import { explain } from "../../run/schema/stops";
import { isActive, openAsks } from "../../run/state/queries";
import { authorText, counted } from "../../run/views/wording";
import { CHOOSE_MODEL, KEY_ADVICE, oneLine, RESUME, type Remedy, SET_KEY, showMessage, unlinked } from "../messages";
import type { Session } from "../session/session";
import type { Panel } from "../webview/register";

const SHOW: Remedy = { title: "Show", command: "crewboard.showPanel" };
const REVIEW: Remedy = { title: "Review Changes", command: "crewboard.reviewChanges" };
const TYPE_ANSWER = "Answer…";
const NOTIFICATION_CHARACTERS = 400;
const WATCH_MS = 500;
const RELOAD_MS = 120_000;

/** Nobody should allow what they have not seen whole, and a notification cuts long text and joins its lines. */
function answersOffered(ask: Ask, text: string): string[] {
  const whole = text.length <= NOTIFICATION_CHARACTERS && !ask.detail?.includes("\n");
  const short = ask.options.length <= 3 && ask.options.every((option) => option.length <= 40);
  if (ask.kind === "plan" || !whole) return [];
  return [...(short ? ask.options : []), ...(takesFreeText(ask) ? [TYPE_ANSWER] : [])];
}

async function notifyAsk(session: Session, panel: Panel, ask: Ask): Promise<void> {
  const { run } = session;
  const text =
    ask.kind === "plan"
      ? `Crewboard's plan of ${counted(run?.state.plan?.tasks.length ?? 0, "task")} awaits your approval.`
      : `${authorText(ask.agent)} asks: ${ask.text}${ask.detail ? ` ${ask.detail}` : ""}`;
  const buttons = answersOffered(ask, text).map((answer) => ({ title: oneLine(answer), answer }));
  const picked = await vscode.window.showWarningMessage(unlinked(oneLine(text, NOTIFICATION_CHARACTERS)), ...buttons, {
    title: SHOW.title,
    answer: "",
  });
  if (picked?.title === SHOW.title && !picked.answer) return panel.show();
  const prompt = unlinked(oneLine(ask.text, NOTIFICATION_CHARACTERS));
  const answer =
    picked?.answer === TYPE_ANSWER
      ? await vscode.window.showInputBox({ prompt, ignoreFocusOut: true })
      : picked?.answer;
  if (!answer?.trim()) return;
  if (run && run === session.run && openAsks(run.state).some(({ id }) => id === ask.id))
    await session.steer({ type: "answer", id: ask.id, answer });
  else showMessage("info", "That question is no longer open.");
}

async function notifyEnd(session: Session, panel: Panel, { status, stop }: EventOf<"status_changed">): Promise<void> {
  if (stop?.name === "account")
    return showMessage("error", explain(stop), stop.message.includes(KEY_ADVICE) ? SET_KEY : CHOOSE_MODEL, RESUME);
  if (panel.visible() || stop?.name === "stopped" || status === "cancelled") return;
  await session.settled();
  const files = session.proposal?.files.length ?? 0;
  if (stop) showMessage("warning", explain(stop), SHOW, RESUME, ...(files > 0 ? [REVIEW] : []));
  else if (files > 0) showMessage("info", `Crewboard proposes changes to ${counted(files, "file")}.`, REVIEW);
  else showMessage("info", "Crewboard has finished.", SHOW);
}

function offerResume({ run, driver }: Session): void {
  if (!run || driver !== "nobody") return;
  const { status, updatedAt, request } = run.state;
  if ((isActive(status) || status === "paused") && Date.now() - updatedAt < RELOAD_MS)
    showMessage("info", `“${oneLine(typedPart(request), 60)}” is paused.`, RESUME, SHOW);
}

/** Tells the user what needs them while the panel is out of sight. */
export function registerNotices(session: Session, panel: Panel): vscode.Disposable {
  const told = new WeakSet<Ask>();
  // An ask goes out of sight when it comes while the panel is closed, and also when the panel closes later.
  const watch = setInterval(() => {
    if (!session.run || session.driver === "nobody" || panel.visible()) return;
    for (const ask of openAsks(session.run.state).filter((open) => !told.has(open))) {
      told.add(ask);
      void notifyAsk(session, panel, ask);
    }
  }, WATCH_MS);
  void session.restored.then(() => panel.visible() || offerResume(session));
  return vscode.Disposable.from(
    { dispose: () => clearInterval(watch) },
    session.onEvent((event) => {
      if (event.type === "status_changed" && !isActive(event.status)) void notifyEnd(session, panel, event);
    }),
  );
}
