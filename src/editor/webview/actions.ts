import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import type { ToHost } from "../../run/protocol/panel-messages";
import { askForAttempts } from "../session/attempts";
import { sendToPlanner, startConversation } from "../session/sending";
import type { WindowState } from "../session/window-state";
import { openScreenshot } from "./exports";

/** What the user does in the panel. The other messages only ask for something to show. */
type Action = Exclude<ToHost, { type: "ready" | "find_files" | "watch" | "load_timeline" }>;

async function openConfig(folder: string): Promise<void> {
  const uri = vscode.Uri.joinPath(vscode.Uri.file(folder), ".crewboard", "config.json");
  const edit = new vscode.WorkspaceEdit();
  edit.createFile(uri, { ignoreIfExists: true, contents: Buffer.from('{\n  "env": {}\n}\n') });
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(uri);
}

/** `run` is the one that the panel showed. Gives false if the user backed out, or a command failed. */
export async function act(state: WindowState, action: Action, run: string | undefined): Promise<unknown> {
  const { conversations, projects, list, messageDrafts, planDrafts } = state;
  const { executeCommand } = vscode.commands;
  if (action.type === "draft_message") return messageDrafts.set(action.draft);
  if (action.type === "list_conversations") return list.refresh();
  if (action.type === "open_conversation") return list.open(action.id);
  if (action.type === "open_attempt") return conversations.openAttempt(action.id);
  const wantsAttempts = action.type === "send" && action.attempts;
  const attempts = wantsAttempts ? await askForAttempts() : undefined;
  if (wantsAttempts && !attempts) return false;
  if (action.type === "send" && action.is_new) {
    const project = await projects.choose();
    return project !== undefined && startConversation(conversations, project, { ...action, attempts });
  }

  const turn = conversations.current;
  if (turn?.run.id !== run) throw new UserError("Nothing was done, because another run came on show. Try again.");
  if (action.type === "command") return executeCommand(`crewboard.${action.name}`);
  if (!turn) return false;
  switch (action.type) {
    case "send":
      await planDrafts.save(turn);
      return sendToPlanner(conversations, turn, { ...action, attempts });
    case "steer":
      return turn.steer(action.command);
    case "draft_plan":
      return planDrafts.set(turn, action.plan);
    case "save_plan":
      return planDrafts.save(turn);
    case "review":
      return executeCommand("crewboard.reviewChanges", action.path, action.line);
    case "take_fix":
      return executeCommand("crewboard.takeFix", action.finding);
    case "open_screenshot":
      return openScreenshot(turn.run, action.file);
    case "open_config":
      return openConfig(turn.project.folder);
  }
}
