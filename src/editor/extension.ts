import type * as vscode from "vscode";
import { registerCustomizing } from "./commands/customizing";
import { registerDemo } from "./commands/demo";
import { registerHelp } from "./commands/help";
import { registerRequests } from "./commands/requests";
import { registerRuns } from "./commands/runs";
import { registerModels } from "./models/register";
import { registerReview } from "./review/register";
import type { InlineReview } from "./review/review";
import { Projects } from "./session/projects";
import { Session } from "./session/session";
import { registerLog } from "./status/log";
import { registerNotices } from "./status/notices";
import { registerStatus } from "./status/status";
import { registerPanel } from "./webview/register";

let active: InlineReview | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const projects = new Projects(context);
  const session = new Session(projects, context.workspaceState);
  const panel = registerPanel(context, session);
  const review = registerReview(context, session);
  context.subscriptions.push(
    session,
    registerRuns(session, projects, panel),
    registerRequests(panel),
    registerDemo(context.asAbsolutePath("examples"), session, projects, panel),
    registerModels(context.secrets, session),
    registerCustomizing(projects),
    registerHelp(context.extension, projects),
    registerStatus(session, review),
    registerNotices(session, panel),
    registerLog(session),
  );
  active = review;
}

/** The run's commands would outlive the window, and a decision that is being written would be left half done. */
export async function deactivate(): Promise<void> {
  const run = active?.session.run;
  await Promise.all([run?.driver() === "here" && run.stop(), active?.inTurn(async () => {})]);
}
