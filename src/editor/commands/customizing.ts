import { existsSync } from "node:fs";
import { appendFile, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import type { Project } from "../../engine/api";
import { command } from "../messages";
import type { Projects } from "../session/projects";

// The files in which the user customizes the team: the project's memory, and roles of their own.

async function editMemory({ memoryFile }: Project): Promise<void> {
  await mkdir(dirname(memoryFile), { recursive: true });
  await appendFile(memoryFile, "");
  await vscode.window.showTextDocument(vscode.Uri.file(memoryFile), { preview: false });
}

async function newRole(project: Project): Promise<void> {
  const toRoleFile = (name: string): string => join(project.folder, ".crewboard", "roles", `${name.trim()}.md`);
  const name = await vscode.window.showInputBox({
    title: "New Role",
    prompt: "The role's name. That of a built-in role replaces it.",
    placeHolder: "security",
    validateInput: (text) => {
      if (!/^[a-z][a-z0-9-]{0,39}$/.test(text.trim())) return "Use up to 40 lower-case letters, digits and hyphens.";
      return existsSync(toRoleFile(text)) ? "This project has that role already." : undefined;
    },
  });
  if (name === undefined) return;
  const file = await project.createRole(name.trim());
  await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
}

export function registerCustomizing(projects: Projects): vscode.Disposable {
  const inProject = (action: (project: Project) => Promise<void>) => async () => {
    const project = await projects.choose();
    if (project) await action(project);
  };
  return vscode.Disposable.from(
    command("crewboard.editMemory", inProject(editMemory)),
    command("crewboard.newRole", inProject(newRole)),
  );
}
