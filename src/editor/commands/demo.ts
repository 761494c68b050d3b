import { cp, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { command, showMessage } from "../messages";
import type { Projects } from "../session/projects";
import type { Session } from "../session/session";
import { settingsFor } from "../session/settings";
import type { Panel } from "../webview/register";

export const DEMO_REQUEST = "Let users tag notes and filter by tag";

/** Greets a window that was set up to replay, as `npm start` does when there is no key. */
async function offerReplay(session: Session, panel: Panel): Promise<void> {
  await session.restored;
  if (session.run || !session.project || !settingsFor().replay) return;
  await panel.show();
  showMessage("info", `This window replays a recorded run for “${DEMO_REQUEST}”. It needs no key.`, {
    title: "Start",
    command: "crewboard.buildFeature",
    arguments: [DEMO_REQUEST],
  });
}

export function registerDemo(examples: string, session: Session, projects: Projects, panel: Panel): vscode.Disposable {
  void offerReplay(session, panel);
  return command("crewboard.runDemo", async () => {
    const folder = join(await realpath(await mkdtemp(join(tmpdir(), "crewboard-demo-"))), "notes");
    await cp(join(examples, "notes"), folder, { recursive: true, verbatimSymlinks: true });
    // The settings of the open workspace are for another project.
    const settings = { replay: join(examples, "notes.replay.jsonl"), checks: undefined };
    if (!(await session.start({ request: DEMO_REQUEST }, await projects.open(folder), settings))) return;
    await panel.show();
    showMessage("info", "The demo works on a temporary copy of a small app. Only the model's replies are recorded.", {
      title: "Open the Copy",
      command: "vscode.openFolder",
      arguments: [vscode.Uri.file(folder), { forceNewWindow: true }],
    });
  });
}
