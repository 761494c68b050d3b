import * as vscode from "vscode";
import { command, findRemedies, output, SHOW_LOG, showMessage } from "../messages";
import type { Projects } from "../session/projects";
import { readSettings } from "../session/settings";

async function doctor(projects: Projects): Promise<void> {
  const project = await projects.choose();
  if (!project) return;
  const diagnoses = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "Testing git, the sandbox and the models" },
    () => project.doctor(readSettings(project.folder)),
  );
  for (const { subject, ok, detail } of diagnoses) output[ok ? "info" : "error"](`${subject}: ${detail}`);
  const faults = diagnoses.filter(({ ok }) => !ok);
  for (const { subject, detail } of faults)
    showMessage("warning", `${subject}: ${detail}`, ...findRemedies(detail), SHOW_LOG);
  if (faults.length === 0)
    showMessage("info", `All is well: ${diagnoses.map(({ subject }) => subject).join(", ")}.`, SHOW_LOG);
}

export function registerHelp({ id }: vscode.Extension<unknown>, projects: Projects): vscode.Disposable {
  const { executeCommand } = vscode.commands;
  return vscode.Disposable.from(
    command("crewboard.doctor", () => doctor(projects)),
    command("crewboard.showLog", () => output.show()),
    command("crewboard.openSettings", () => executeCommand("workbench.action.openSettings", `@ext:${id}`)),
    command("crewboard.getStarted", () => executeCommand("workbench.action.openWalkthrough", `${id}#start`)),
  );
}
