import * as vscode from "vscode";
import type { ToPanel } from "../../run/protocol/panel-messages";
import { counted } from "../../run/views/wording";
import { command } from "../messages";
import type { WindowState } from "../session/window-state";
import { Connection } from "./connection";
import { exportEvents, exportReport } from "./exports";

const VIEW = "crewboard.panel";
const TAB = "crewboard.board";

interface ShowOptions {
  /** By default, the panel stays on the page where it was. */
  page?: Extract<ToPanel, { type: "navigate" }>["to"];
  preserveFocus?: boolean;
}

export interface Panel {
  show(options?: ShowOptions): Promise<void>;
  /** Shows the panel with `text` added to what its message box holds. */
  compose(text: string): Promise<void>;
  visible(): boolean;
}

export function registerPanel(context: vscode.ExtensionContext, state: WindowState): Panel {
  const assets = vscode.Uri.joinPath(context.extensionUri, "dist");
  let side: { view: vscode.WebviewView; connection: Connection } | undefined;
  let tab: { view: vscode.WebviewPanel; connection: Connection } | undefined;
  const unsent: ToPanel[] = [];

  function showBadge(): void {
    if (!side) return;
    const value = state.list.rows.filter(({ needs_user }) => needs_user).length;
    // The editor keeps showing the last badge if it is merely unset.
    side.view.badge = { value, tooltip: value > 0 ? `${counted(value, "conversation")} waiting for you` : "" };
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    const connection = new Connection(view.webview, state, assets);
    side = { view, connection };
    view.onDidChangeVisibility(() => {
      if (!view.visible) connection.hidden();
    });
    view.onDidDispose(() => {
      connection.dispose();
      if (side?.view === view) side = undefined;
    });
    for (const message of unsent.splice(0)) connection.postWhenReady(message);
    showBadge();
  }

  function adoptTab(view: vscode.WebviewPanel): void {
    const connection = new Connection(view.webview, state, assets);
    tab = { view, connection };
    view.iconPath = vscode.Uri.joinPath(context.extensionUri, "media", "icon.png");
    view.onDidChangeViewState(() => {
      if (!view.visible) connection.hidden();
    });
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

  function postToVisible(message: ToPanel): void {
    const visible = tab?.view.visible ? tab : side;
    if (visible) visible.connection.postWhenReady(message);
    else unsent.push(message);
  }

  async function show({ page, preserveFocus = false }: ShowOptions = {}): Promise<void> {
    if (tab?.view.visible) tab.view.reveal(undefined, preserveFocus);
    else await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus });
    if (page) postToVisible({ type: "navigate", to: page });
  }

  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW, { resolveWebviewView }),
    vscode.window.registerWebviewPanelSerializer(TAB, { deserializeWebviewPanel: async (view) => adoptTab(view) }),
    command("crewboard.openPanelInEditor", openTab),
    command("crewboard.exportReport", () => exportReport(state.session)),
    command("crewboard.exportEvents", () => exportEvents(state.conversations)),
    state.list.onDidChange(showBadge),
    new vscode.Disposable(() => {
      side?.connection.dispose();
      tab?.connection.dispose();
    }),
  );

  return {
    show,
    async compose(text) {
      await show();
      postToVisible({ type: "compose", text });
    },
    visible: () => side?.view.visible === true || tab?.view.visible === true,
  };
}
