import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { command, showMessage, unlinked } from "../messages";
import type { Projects } from "../session/projects";

async function signIn(projects: Projects): Promise<void> {
  const project = await projects.choose();
  if (!project) return;
  const names = await project.listServers();
  if (names.length === 0) throw new UserError("No role is granted an MCP server. Grant one in the project's config.");
  const name = await vscode.window.showQuickPick(names, { placeHolder: "Which server?" });
  if (!name) return;
  const cancelled = new AbortController();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: unlinked(`Signing in to ${name}`),
    cancellable: true,
  };
  const wasNeeded = await vscode.window.withProgress(options, (_progress, token) => {
    token.onCancellationRequested(() => cancelled.abort());
    const signingIn = project.signIn(name, {
      askForInput: async (id, definition) =>
        vscode.window.showInputBox({
          title: `${name}: ${id}`,
          prompt: unlinked(definition),
          password: true,
          ignoreFocusOut: true,
        }),
      open: (url) => void vscode.env.openExternal(vscode.Uri.parse(url)),
      signal: cancelled.signal,
    });
    return signingIn.catch((error) => (cancelled.signal.aborted ? undefined : Promise.reject(error)));
  });
  if (wasNeeded !== undefined) showMessage("info", wasNeeded ? `Signed in to ${name}.` : `${name} needs no sign-in.`);
}

export function registerSignIn(projects: Projects): vscode.Disposable {
  return command("crewboard.signIn", () => signIn(projects));
}
