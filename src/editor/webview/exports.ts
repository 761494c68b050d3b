import { createWriteStream } from "node:fs";
import { writeFile } from "node:fs/promises";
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

/**
 * Opens the report unsaved, since it is more often pasted into a pull request than kept. One with screenshots is
 * saved beside them, as the editor's preview shows no picture from elsewhere.
 */
export async function exportReport(session: Session): Promise<void> {
  await session.settled();
  const run = requireRun(session.run);
  const folder = await run.saveScreenshots();
  const content = renderReport(run.state, await run.files(), await run.choice(), ".");
  if (folder === undefined) {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "markdown", content }));
    return;
  }
  const path = join(folder, "report.md");
  await writeFile(path, content);
  await vscode.window.showTextDocument(vscode.Uri.file(path));
}

export async function openScreenshot(run: Run, file: string): Promise<void> {
  const folder = await run.saveScreenshots();
  if (folder) await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(join(folder, file)));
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
