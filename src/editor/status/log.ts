import type * as vscode from "vscode";
import type { RunEvent } from "../../run/schema/events";
import { explain } from "../../run/schema/stops";
import { OUTCOME_WORDS } from "../../run/views/verdict-text";
import { STATUS_WORDS } from "../../run/views/wording";
import { output } from "../messages";
import type { Session } from "../session/session";

function log(event: RunEvent): void {
  if (event.type === "status_changed")
    output.info(`${STATUS_WORDS[event.status]}${event.stop ? `: ${explain(event.stop)}` : ""}`);
  else if (event.type === "call_started") output.info(`${event.agent}: ${event.label}`);
  else if (event.type === "model_retrying") output.warn(`${event.agent}: trying again. ${event.reason}`);
  else if (event.type === "task_failed") output.warn(`${event.task}: ${event.stop.message}`);
  else if (event.type === "noticed") output.warn(event.text);
  else if (event.type === "checks_ran")
    for (const { command, outcome } of event.results) output.info(`${command} ${OUTCOME_WORDS[outcome]}`);
  else output.trace(event.type);
}

/** Writes the run's course to the output channel. */
export function registerLog(session: Session): vscode.Disposable {
  return session.onEvent(log);
}
