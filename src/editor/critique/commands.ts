import * as vscode from "vscode";
import { command } from "../messages";
import type { WindowState } from "../session/window-state";
import type { Panel } from "../webview/register";

function askForRef(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Review My Branch",
    prompt: "The branch or commit that your work started from. Uncommitted changes are reviewed too.",
    value: "main",
    validateInput: (text) => (text.trim() ? undefined : "Name a branch or a commit."),
  });
}

/** Commands that set the reviewer on the user's own changes. */
export function registerCritiqueCommands({ conversations, projects }: WindowState, panel: Panel): vscode.Disposable {
  async function critique(ref?: string): Promise<void> {
    const project = await projects.choose();
    if (!project) return;
    const request = ref ? `Review my changes since ${ref}` : "Review my changes";
    await conversations.start(project, { request, purpose: { kind: "critique", ref } });
    await panel.show({ page: "conversation", preserveFocus: true });
  }

  return vscode.Disposable.from(
    command("crewboard.reviewMyChanges", () => critique()),
    command("crewboard.reviewMyBranch", async () => {
      const ref = await askForRef();
      if (ref !== undefined) await critique(ref.trim());
    }),
  );
}
