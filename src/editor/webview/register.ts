import * as vscode from "vscode";
import { openAsks } from "../../run/state/queries";
import { command } from "../messages";
import type { Session } from "../session/session";
import { Connection } from "./connection";
import { exportEvents, exportReport } from "./exports";

const VIEW = "crewboard.panel";
const TAB = "crewboard.board";

export interface Panel {
  show(options?: { preserveFocus: boolean }): Promise<void>;
  /** Shows the request box with `text` added to what it holds. */
  compose(text: string): Promise<void>;
  visible(): boolean;
}

export function registerPanel(context: vscode.ExtensionContext, session: Session): Panel {
  const assets = vscode.Uri.joinPath(context.extensionUri, "dist");
  let side: { view: vscode.WebviewView; connection: Connection } | undefined;
  let tab: { view: vscode.WebviewPanel; connection: Connection } | undefined;
  const unsent: string[] = [];

  function showBadge(): void {
    const value = session.run ? openAsks(session.run.state).length : 0;
    // The editor keeps showing the last badge if it is merely unset.
    if (side) side.view.badge = { value, tooltip: value > 0 ? `${value} waiting for your answer` : "" };
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    const connection = new Connection(view.webview, session, assets);
    side = { view, connection };
    view.onDidChangeVisibility(() => view.visible || connection.hidden());
    view.onDidDispose(() => {
      connection.dispose();
      if (side?.view === view) side = undefined;
    });
    for (const text of unsent.splice(0)) connection.compose(text);
    showBadge();
  }

  function adoptTab(view: vscode.WebviewPanel): void {
    const connection = new Connection(view.webview, session, assets);
    tab = { view, connection };
    view.iconPath = new vscode.ThemeIcon("type-hierarchy-sub");
    view.onDidChangeViewState(() => view.visible || connection.hidden());
    view.onDidDispose(() => {
      connection.dispose();
      if (tab?.view === view) tab = undefined;
    });
  }

  function openTab(): void {
    if (tab) tab.view.reveal();
    else
      adoptTab(
        vscode.window.createWebviewPanel(TAB, "Crewboard", vscode.ViewColumn.Active, { enableFindWidget: true }),
      );
  }

  async function show({ preserveFocus } = { preserveFocus: false }): Promise<void> {
    if (tab?.view.visible) tab.view.reveal(undefined, preserveFocus);
    else await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus });
  }

  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW, { resolveWebviewView }),
    vscode.window.registerWebviewPanelSerializer(TAB, { deserializeWebviewPanel: async (view) => adoptTab(view) }),
    command("crewboard.openPanelInEditor", openTab),
    command("crewboard.exportReport", () => exportReport(session)),
    command("crewboard.exportEvents", () => exportEvents(session)),
    session.onDidSwapRun(showBadge),
    session.onEvent(({ type }) => (type === "asked" || type === "answered") && showBadge()),
    { dispose: () => [side, tab].map((place) => place?.connection.dispose()) },
  );

  return {
    show,
    async compose(text) {
      await show();
      const place = tab?.view.visible ? tab : side;
      if (place) place.connection.compose(text);
      else unsent.push(text);
    },
    visible: () => side?.view.visible === true || tab?.view.visible === true,
  };
}
