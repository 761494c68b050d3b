import type * as vscode from "vscode";
import type { RunEvent } from "../../run/schema/events";
import { explain } from "../../run/schema/stops";
import { describeOutcome } from "../../run/views/verdict-text";
import { STATUS_WORDS } from "../../run/views/wording";
import { output } from "../messages";
import type { Conversations } from "../session/conversations";

function log(run: string, event: RunEvent): void {
  const write = (level: "info" | "warn" | "trace", text: string): void => output[level](`[${run}] ${text}`);
  if (event.type === "status_changed")
    write("info", `${STATUS_WORDS[event.status]}${event.stop ? `: ${explain(event.stop)}` : ""}`);
  else if (event.type === "call_started") write("info", `${event.agent}: ${event.label}`);
  else if (event.type === "model_retrying") write("warn", `${event.agent}: trying again. ${event.reason}`);
  else if (event.type === "task_failed") write("warn", `${event.task}: ${event.stop.message}`);
  else if (event.type === "noticed") write("warn", event.text);
  else if (event.type === "check_finished") write("info", `${event.result.command} ${describeOutcome(event.result)}`);
  else write("trace", event.type);
}

/** Writes the course of every run to the output channel. */
export function registerLog(conversations: Conversations): vscode.Disposable {
  return conversations.onEvent(({ turn, event }) => log(turn.run.id, event));
}
