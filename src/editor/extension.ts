import type * as vscode from "vscode";
import { registerDemo } from "./demo";
import { registerHelp } from "./help";
import { registerLog } from "./log";
import { registerModels } from "./models/register";
import { registerNotices } from "./notices";
import { registerPanel } from "./panel/register";
import { Projects } from "./projects";
import { registerRequests } from "./requests";
import { registerReview } from "./review/register";
import { registerRuns } from "./runs";
import { Session } from "./session";
import { registerStatus } from "./status";
import { registerTeaching } from "./teaching";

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
    registerTeaching(projects),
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
