import type * as vscode from "vscode";
import { registerConversationCommands } from "./commands/conversations";
import { registerCustomizing } from "./commands/customizing";
import { registerDemo } from "./commands/demo";
import { registerHelp } from "./commands/help";
import { registerRequests } from "./commands/requests";
import { registerSignIn } from "./commands/sign-in";
import { registerTurnCommands } from "./commands/turns";
import { registerCritiqueCommands } from "./critique/commands";
import { FindingThreads } from "./critique/findings";
import { registerModels } from "./models/register";
import { registerReview } from "./review/register";
import type { InlineReview } from "./review/review";
import type { Conversations } from "./session/conversations";
import { createWindowState } from "./session/window-state";
import { registerLog } from "./status/log";
import { registerNotices } from "./status/notices";
import { registerStatus } from "./status/status";
import { registerPanel } from "./webview/register";

let active: { conversations: Conversations; review: InlineReview } | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const state = createWindowState(context);
  const { projects, conversations, session } = state;
  const panel = registerPanel(context, state);
  const review = registerReview(context, session);
  context.subscriptions.push(
    registerConversationCommands(state, panel),
    registerTurnCommands(state),
    registerCritiqueCommands(state, panel),
    new FindingThreads(session, context.extensionUri),
    registerRequests(panel),
    registerDemo(context.asAbsolutePath("examples"), state, panel),
    registerModels(context.secrets, conversations),
    registerCustomizing(projects),
    registerSignIn(projects),
    registerHelp(context.extension, projects),
    registerStatus(state, review),
    registerNotices(state, panel),
    registerLog(conversations),
  );
  active = { conversations, review };
}

/** The agents' commands would outlive the window, and a decision that is being written would be left half done. */
export async function deactivate(): Promise<void> {
  await Promise.all([active?.conversations.stopAll(), active?.review.inTurn(async () => {})]);
}
