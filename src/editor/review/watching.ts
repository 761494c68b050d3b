import * as vscode from "vscode";
import { pathFrom } from "../session/buffers";
import type { InlineReview } from "./review";
import { REVIEW_SCHEME } from "./uris";

const TYPING_PAUSE_MS = 300;
const FOLDER_PAUSE_MS = 700;
const NEVER_IN_A_SNAPSHOT = /(^|\/)(\.git|node_modules)(\/|$)/;

function debounce(ms: number, action: () => unknown): { call(): void; dispose(): void } {
  let timer: NodeJS.Timeout | undefined;
  return {
    call() {
      clearTimeout(timer);
      timer = setTimeout(action, ms);
    },
    dispose: () => clearTimeout(timer),
  };
}

/** Keeps the review in step with the run and with the user's files. After a first look, the whole folder is followed only for `view`. */
export function registerWatching(review: InlineReview, view: vscode.TreeView<unknown>): vscode.Disposable {
  const { session } = review;
  const files = debounce(TYPING_PAUSE_MS, () => review.refresh());
  const folder = debounce(FOLDER_PAUSE_MS, () => {
    if (view.visible || !review.choice) void review.refreshChoice();
  });

  function onTouched(uri: vscode.Uri): void {
    const { project, proposal } = session;
    const touched = project && pathFrom(project.folder, uri);
    if (!touched || !proposal || NEVER_IN_A_SNAPSHOT.test(touched)) return;
    // A folder that is removed is reported without its files.
    const isConcerned = (path = ""): boolean => `${path}/`.startsWith(`${touched}/`);
    if (proposal.files.some(({ path, from }) => isConcerned(path) || isConcerned(from))) files.call();
    folder.call();
  }

  function onRunChanged(): void {
    review.redraw();
    void review.refreshConflicts();
    folder.call();
  }

  const watcher = vscode.workspace.createFileSystemWatcher("**");
  return vscode.Disposable.from(
    files,
    folder,
    watcher,
    watcher.onDidChange(onTouched),
    watcher.onDidCreate(onTouched),
    watcher.onDidDelete(onTouched),
    vscode.workspace.onDidChangeTextDocument(({ document }) => onTouched(document.uri)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => onTouched(uri)),
    // The watcher misses excluded folders, and those outside the workspace.
    vscode.window.onDidChangeActiveTextEditor((editor) => {
      if (editor?.document.uri.scheme === REVIEW_SCHEME) files.call();
    }),
    view.onDidChangeVisibility(folder.call),
    session.onDidSwapRun(() => {
      review.choice = undefined;
      review.nextSteps = [];
      review.redraw();
    }),
    session.onDidChangeProposal(onRunChanged),
    session.onDidChangeDriver(onRunChanged),
    // Which files can be decided follows the tasks.
    session.onEvent(({ type }) => {
      if (type.startsWith("task_")) review.redraw();
    }),
  );
}
