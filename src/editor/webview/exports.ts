import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import * as vscode from "vscode";
import type { Run } from "../../engine/api";
import { UserError } from "../../run/errors";
import { renderReport } from "../../run/views/report";
import type { Conversations } from "../session/conversations";
import type { Session } from "../session/session";

function requireRun(run: Run | undefined): Run {
  if (!run) throw new UserError("There is no run to export. Start one with “Crewboard: Build a Feature”.");
  return run;
}

/** Opens the report unsaved, since it is more often pasted into a pull request than kept. */
export async function exportReport(session: Session): Promise<void> {
  await session.settled();
  const run = requireRun(session.run);
  const content = renderReport(run.state, await run.files(), await run.choice());
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "markdown", content }));
}

export async function exportEvents(conversations: Conversations): Promise<void> {
  await conversations.restored;
  const run = requireRun(conversations.current?.run);
  const target = await vscode.window.showSaveDialog({
    title: "Export the Run's Events",
    defaultUri: vscode.Uri.file(join(run.state.folder, `crewboard-${run.id}.jsonl`)),
    filters: { "JSON Lines": ["jsonl"] },
  });
  if (!target) return;
  if (target.scheme !== "file") throw new UserError("Choose a place on the machine that holds the project.");
  await pipeline(function* () {
    for (const event of run.events()) yield `${JSON.stringify(event)}\n`;
  }, createWriteStream(target.fsPath));
}
