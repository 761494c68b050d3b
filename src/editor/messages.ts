import * as vscode from "vscode";
import { errorMessage, UserError } from "../run/errors";

export const output = vscode.window.createOutputChannel("Crewboard", { log: true });

/** Ends the engine's messages about a missing or refused key. */
export const KEY_ADVICE = "Run “Crewboard: Set API Key”.";

/** A button on a message. */
export interface Remedy {
  title: string;
  command: string;
  arguments?: unknown[];
  /** Runs before the command, and throws to stop it. */
  prepare?(): Promise<void>;
}

export class EditorError extends UserError {
  constructor(
    message: string,
    readonly remedies: Remedy[],
  ) {
    super(message);
  }
}

export const SET_KEY: Remedy = { title: "Set API Key", command: "crewboard.setApiKey" };
export const CHOOSE_MODEL: Remedy = { title: "Choose Model", command: "crewboard.chooseModel" };
export const RUN_DEMO: Remedy = { title: "Run Demo", command: "crewboard.runDemo" };
const OPEN_SETTINGS: Remedy = { title: "Open Settings", command: "crewboard.openSettings" };
export const SHOW_LOG: Remedy = { title: "Show Log", command: "crewboard.showLog" };
export const RESUME: Remedy = { title: "Resume", command: "crewboard.resume" };

/** A notification turns `[text](command:…)` into a link, and has no escape for it. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Labels, tooltips and picks turn a name in `$(…)` into an icon. */
export function oneLine(text: string, length = 120): string {
  const line = text.trim().replace(/\s+/g, " ").replaceAll("$(", "$\u200b(");
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

const NOTIFY = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

export function showMessage(level: keyof typeof NOTIFY, text: string, ...remedies: Remedy[]): void {
  void NOTIFY[level](unlinked(text), ...remedies).then((picked) => {
    if (!picked) return;
    void attempt(async () => {
      await picked.prepare?.();
      await vscode.commands.executeCommand(picked.command, ...(picked.arguments ?? []));
    });
  });
}

export function logFault(error: unknown): void {
  output.error(error instanceof Error && !(error instanceof UserError) ? error : errorMessage(error));
}

/** The buttons for a message of the engine's. */
export function findRemedies(message: string): Remedy[] {
  if (message.includes(KEY_ADVICE)) return [SET_KEY, CHOOSE_MODEL, RUN_DEMO];
  if (/\b(model|provider)s?\b/i.test(message)) return [CHOOSE_MODEL];
  return /\bsettings?\b/.test(message) ? [OPEN_SETTINGS] : [];
}

/** Runs what the user asked for. Gives false if that does, or if it throws, which the user is then told. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    return (await action()) !== false;
  } catch (error) {
    logFault(error);
    if (error instanceof EditorError) showMessage("error", error.message, ...error.remedies);
    else if (error instanceof UserError) showMessage("error", error.message, ...findRemedies(error.message));
    else showMessage("error", `Crewboard met an unexpected error: ${oneLine(errorMessage(error), 200)}`, SHOW_LOG);
    return false;
  }
}

export function command<Arguments extends unknown[]>(
  id: `crewboard.${string}`,
  action: (...args: Arguments) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(id, (...args: Arguments) => attempt(() => action(...args)));
}
