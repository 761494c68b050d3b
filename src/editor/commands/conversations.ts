import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { dollarsText } from "../../run/views/wording";
import { command, oneLine, showMessage } from "../messages";
import { refuseIfReplay, sendToPlanner, startConversation } from "../session/sending";
import { readSettings } from "../session/settings";
import type { WindowState } from "../session/window-state";
import type { Panel } from "../webview/register";
import { DEMO_REQUEST } from "./demo";

const REQUEST_PROMPT = "Ask a question, or say what to change. Your files change only when you accept.";
const REPLAY_PROMPT = "This is a replay: the model's replies come from a recording.";

async function askForRequest(options: vscode.InputBoxOptions): Promise<string | undefined> {
  const request = await vscode.window.showInputBox({ ...options, ignoreFocusOut: true });
  if (request?.trim() === "") throw new UserError("The request is empty: say what to build.");
  return request;
}

/** Starting, continuing and reopening conversations from the palette. */
export function registerConversationCommands(state: WindowState, panel: Panel): vscode.Disposable {
  const { conversations, projects, list } = state;
  /** A request that could not be sent, as for want of a key, is offered again. */
  let unsent: string | undefined;

  async function deliver(text: string, send: () => Promise<void>): Promise<void> {
    unsent = text;
    await send();
    unsent = undefined;
    // By now the user may be typing elsewhere, or have the palette open.
    await panel.show({ page: "conversation", preserveFocus: true });
  }

  async function buildFeature(given?: unknown): Promise<void> {
    const project = await projects.choose();
    if (!project) return;
    const options = readSettings(project.folder).replay
      ? { prompt: REPLAY_PROMPT, value: DEMO_REQUEST }
      : { prompt: REQUEST_PROMPT, placeHolder: DEMO_REQUEST, value: unsent };
    const text = typeof given === "string" ? given : await askForRequest({ title: "Build a Feature", ...options });
    if (text !== undefined) await deliver(text, () => startConversation(conversations, project, { text }));
  }

  async function followUp(): Promise<void> {
    const turn = conversations.current;
    if (!turn) return;
    refuseIfReplay(turn);
    const prompt = "What next? The planner knows what you accepted and rejected.";
    const text = await askForRequest({ title: "Follow Up", value: unsent, prompt });
    if (text !== undefined) await deliver(text, () => sendToPlanner(conversations, turn, { text }));
  }

  async function showConversation(id: string): Promise<void> {
    await list.open(id);
    await panel.show({ page: "conversation" });
  }

  async function pickConversation(): Promise<void> {
    await list.refresh();
    const picks = list.rows.map(({ id, title, phase, at, cost_usd, folder }) => {
      const cost = cost_usd === null ? undefined : dollarsText(cost_usd);
      return {
        id,
        label: oneLine(title),
        description: id === conversations.current?.conversation ? "on show" : undefined,
        detail: [phase.words, new Date(at).toLocaleString(), cost, folder, id].filter(Boolean).join(" · "),
      };
    });
    if (picks.length === 0) {
      const start = { title: "New Conversation", command: "crewboard.newConversation" };
      return showMessage("info", "This folder has no conversations yet.", start);
    }
    const picked = await vscode.window.showQuickPick(picks, {
      placeHolder: "Which conversation?",
      matchOnDetail: true,
    });
    if (picked) await showConversation(picked.id);
  }

  return vscode.Disposable.from(
    command("crewboard.buildFeature", buildFeature),
    command("crewboard.followUp", followUp),
    command("crewboard.newConversation", () => panel.show({ page: "list" })),
    command("crewboard.openRun", pickConversation),
    command("crewboard.showConversation", showConversation),
    command("crewboard.showPanel", () => panel.show()),
  );
}
