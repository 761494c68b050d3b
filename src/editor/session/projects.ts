import { existsSync } from "node:fs";
import { chmod } from "node:fs/promises";
import * as vscode from "vscode";
import type { Project } from "../../engine/api";
import { createAgentSlots } from "../../engine/slots";
import { EditorError, KEY_ADVICE, logFault, RUN_DEMO } from "../messages";
import { editorProvider } from "../models/editor-provider";
import { storedKeys } from "../models/keys";
import { createBuffers } from "./buffers";
import { readAgentCap } from "./settings";

interface LastFolder {
  path: string;
  /** The demo's copy is in no workspace. */
  outside: boolean;
}

const LAST_FOLDER = "folder";

function listRoots(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === "file")
    .map(({ uri }) => uri.fsPath);
}

/** The editor applies its proxy to the extension's own requests, but not to the programs that it starts. */
function readEditorProxy(): NodeJS.ProcessEnv {
  const settings = vscode.workspace.getConfiguration("http");
  // A project's own settings must not lead the user's requests elsewhere.
  const proxy = settings.inspect<string>("proxy")?.globalValue?.trim();
  if (!proxy) return {};
  const direct = settings.inspect<string[]>("noProxy")?.globalValue?.join(",");
  return { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ...(direct && { NO_PROXY: direct }) };
}

/** The folders that Crewboard can work in, each opened in the engine once. */
export class Projects {
  private readonly opened = new Map<string, Promise<Project>>();
  private readonly agentSlots = createAgentSlots(readAgentCap);

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** Asks where there are several folders, and throws a `UserError` where none will do. */
  async choose(): Promise<Project | undefined> {
    const folders = listRoots();
    if (folders.length === 0)
      throw new EditorError("Crewboard works on a project's files, so open a folder first.", [
        { title: "Open Folder", command: "vscode.openFolder" },
        RUN_DEMO,
      ]);
    if (!vscode.workspace.isTrusted)
      throw new EditorError("Crewboard runs this project's commands, so trust the workspace first.", [
        { title: "Manage Workspace Trust", command: "workbench.trust.manage" },
      ]);
    const placeHolder = "Which folder should the team work in?";
    const folder =
      folders.length === 1 ? folders[0] : (await vscode.window.showWorkspaceFolderPick({ placeHolder }))?.uri.fsPath;
    return folder === undefined ? undefined : this.open(folder);
  }

  /** The folder last worked in, or else the only one. */
  async remembered(): Promise<Project | undefined> {
    const last = this.context.workspaceState.get<LastFolder>(LAST_FOLDER);
    const folders = vscode.workspace.isTrusted ? listRoots() : [];
    if (last && (last.outside ? existsSync(last.path) : folders.includes(last.path))) return this.open(last.path);
    return folders.length === 1 && folders[0] ? this.open(folders[0]) : undefined;
  }

  remember({ folder }: Project): Thenable<void> {
    return this.context.workspaceState.update(LAST_FOLDER, {
      path: folder,
      outside: !listRoots().includes(folder),
    } satisfies LastFolder);
  }

  /** The workspace's own, if it is trusted. */
  openAll(): Promise<Project[]> {
    return Promise.all((vscode.workspace.isTrusted ? listRoots() : []).map((folder) => this.open(folder)));
  }

  open(folder: string): Promise<Project> {
    const opening = this.opened.get(folder) ?? this.load(folder);
    this.opened.set(folder, opening);
    opening.catch(() => this.opened.delete(folder));
    return opening;
  }

  private async load(folder: string): Promise<Project> {
    const ripgrep = this.context.asAbsolutePath(`dist/bin/rg${process.platform === "win32" ? ".exe" : ""}`);
    // A package that was made on Windows has lost the executable bit.
    const [{ openProject }] = await Promise.all([import("../../engine/index"), chmod(ripgrep, 0o755).catch(logFault)]);
    return openProject({
      folder,
      ripgrep,
      env: { ...process.env, ...readEditorProxy() },
      storedKey: storedKeys(this.context.secrets).get,
      keyAdvice: KEY_ADVICE,
      providers: [editorProvider],
      buffers: createBuffers(folder),
      agentSlots: this.agentSlots,
    });
  }
}
