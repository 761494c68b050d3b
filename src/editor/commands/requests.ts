import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { fenced } from "../../run/views/verdict-text";
import { command } from "../messages";
import type { Panel } from "../webview/register";

/** The panel attaches what this names when the request is sent. */
function mention(uri: vscode.Uri, lines = ""): string {
  const name = vscode.workspace.asRelativePath(uri, false) + lines;
  return /\s/.test(name) ? `@"${name}"` : `@${name}`;
}

function selected({ document, selection: { isEmpty, start, end } }: vscode.TextEditor): string {
  return mention(document.uri, isEmpty ? "" : `:${start.line + 1}-${end.line + (end.character > 0 ? 1 : 0)}`);
}

/** The stable API shows a terminal's selection only by way of the clipboard. */
async function terminalSelection(): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
  const text = await clipboard.readText();
  await clipboard.writeText(before);
  if (!text.trim()) throw new UserError("Select the output that the team should see first.");
  return `From the terminal:\n${fenced(text)}\n`;
}

const quickFix: vscode.CodeActionProvider = {
  provideCodeActions({ uri }, _range, { diagnostics }) {
    const problems = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
    if (problems.length === 0 || !vscode.workspace.getWorkspaceFolder(uri)) return [];
    const list = problems.map(({ range, message }) => `- line ${range.start.line + 1}: ${message}`).join("\n");
    const action = new vscode.CodeAction("Fix with Crewboard", vscode.CodeActionKind.QuickFix);
    action.diagnostics = problems;
    action.command = {
      title: action.title,
      command: "crewboard.compose",
      arguments: [`Fix in ${mention(uri)}\n${list}\n`],
    };
    return [action];
  },
};

/** Ways into the panel's request box from the rest of the editor. */
export function registerRequests(panel: Panel): vscode.Disposable {
  return vscode.Disposable.from(
    command("crewboard.compose", (text: string) => panel.compose(text)),
    command("crewboard.addSelection", () => {
      const editor = vscode.window.activeTextEditor;
      return editor && panel.compose(selected(editor));
    }),
    command("crewboard.addFiles", (clicked: vscode.Uri, all: vscode.Uri[] = []) =>
      panel.compose((all.length > 0 ? all : [clicked]).map((uri) => mention(uri)).join(" ")),
    ),
    command("crewboard.addTerminalSelection", async () => panel.compose(await terminalSelection())),
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, quickFix, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
  );
}
