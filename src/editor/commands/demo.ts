import { cp, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { command, showMessage } from "../messages";
import type { Conversations } from "../session/conversations";
import { readSettings } from "../session/settings";
import type { WindowState } from "../session/window-state";
import type { Panel } from "../webview/register";

export const DEMO_REQUEST = "Let users tag notes and filter by tag";

/** Greets a window that was set up to replay, as `npm start` does when there is no key. */
async function offerReplay(conversations: Conversations, panel: Panel): Promise<void> {
  await conversations.restored;
  if (conversations.current || !conversations.project || !readSettings().replay) return;
  await panel.show();
  showMessage("info", `This window replays a recorded run for “${DEMO_REQUEST}”. It needs no key.`, {
    title: "Start",
    command: "crewboard.buildFeature",
    arguments: [DEMO_REQUEST],
  });
}

export function registerDemo(
  examples: string,
  { conversations, projects }: WindowState,
  panel: Panel,
): vscode.Disposable {
  void offerReplay(conversations, panel);
  return command("crewboard.runDemo", async () => {
    const folder = join(await realpath(await mkdtemp(join(tmpdir(), "crewboard-demo-"))), "demo");
    await cp(join(examples, "notes"), folder, { recursive: true, verbatimSymlinks: true });
    // The settings of the open workspace are for another project.
    const settings = { replay: join(examples, "notes.replay.jsonl"), checks: undefined };
    await conversations.start(await projects.open(folder), { request: DEMO_REQUEST }, settings);
    await panel.show({ page: "conversation" });
    showMessage("info", "The demo works on a temporary copy of a small app. Only the model's replies are recorded.", {
      title: "Open the Copy",
      command: "vscode.openFolder",
      arguments: [vscode.Uri.file(folder), { forceNewWindow: true }],
    });
  });
}
