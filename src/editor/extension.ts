import type * as vscode from "vscode";
import { registerCustomizing } from "./commands/customizing";
import { registerDemo } from "./commands/demo";
import { registerHelp } from "./commands/help";
import { registerRequests } from "./commands/requests";
import { registerRuns } from "./commands/runs";
import { registerModels } from "./models/register";
import { registerReview } from "./review/register";
import { Projects } from "./session/projects";
import { Session } from "./session/session";
import { registerLog } from "./status/log";
import { registerNotices } from "./status/notices";
import { registerStatus } from "./status/status";
import { registerPanel } from "./webview/register";

let active: Session | undefined;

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
  active = session;
}

/** The run's commands would outlive the window. */
export async function deactivate(): Promise<void> {
  if (active?.run?.driver() === "here") await active.run.stop();
}
