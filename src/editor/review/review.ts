import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { INTEGRATOR } from "../../run/schema/agents";
import type { CheckResult } from "../../run/schema/verdicts";
import { serial } from "../../run/serial";
import { allTasks, findAuthor } from "../../run/state/queries";
import { logFault } from "../messages";
import { pathIn } from "../session/buffers";
import type { Session } from "../session/session";
import { type Layout, layOut } from "./layout";
import { isReviewUri, REVIEW_SCHEME, toProjectPath } from "./uris";

export type Grouping = "task" | "folder";

/** What a command is given: by a title button, by a lens or a row of the tree, or by a key or the palette. */
export type Target = vscode.Uri | { path: string; hunk?: string } | undefined;

export interface Group {
  /** A task's id, or a folder's path. */
  id: string;
  title: string;
  role?: string;
  files: ProposedFile[];
}

const GROUPING = "review.grouping";
const TYPING_PAUSE_MS = 300;

/** What every part of the review shows: the proposal, and how it stands against the user's files. */
export class InlineReview implements vscode.Disposable {
  conflicts: ReadonlySet<string> = new Set();
  /** For what is chosen now. Undefined if the checks have not run on that. */
  checks?: CheckResult[];

  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  private readonly layouts = new WeakMap<ProposedFile, Layout>();
  private readonly shown = new WeakMap<vscode.TextDocument, Layout>();
  private readonly listeners: vscode.Disposable;
  private readonly looks = serial();
  private typing?: NodeJS.Timeout;

  constructor(
    readonly session: Session,
    private readonly memory: vscode.Memento,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher("**");
    const touched = (uri: vscode.Uri): void => this.touched(uri);
    const changed = (): void => {
      this.changes.fire();
      void this.refresh();
    };
    this.listeners = vscode.Disposable.from(
      watcher,
      watcher.onDidChange(touched),
      watcher.onDidCreate(touched),
      watcher.onDidDelete(touched),
      vscode.workspace.onDidChangeTextDocument(({ document }) => touched(document.uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => touched(uri)),
      // The watcher misses excluded folders, and those outside the workspace.
      vscode.window.onDidChangeActiveTextEditor(
        (editor) => editor?.document.uri.scheme === REVIEW_SCHEME && this.refresh(),
      ),
      session.onDidChangeProposal(changed),
      session.onDidChangeDriver(changed),
    );
  }

  /** Decisions can be made. While the team works, the proposal is only there to look at. */
  get open(): boolean {
    return this.session.proposal !== undefined && this.session.driver === "nobody";
  }

  get grouping(): Grouping {
    return this.memory.get<Grouping>(GROUPING, "task");
  }

  async groupBy(grouping: Grouping): Promise<void> {
    await this.memory.update(GROUPING, grouping);
    this.changes.fire();
  }

  groups(grouping = this.grouping): Group[] {
    const { run, proposal } = this.session;
    if (!run || !proposal) return [];
    const groups = new Map<string, Group>();
    if (grouping === "task")
      for (const { spec } of allTasks(run.state)) {
        const title = spec.id === INTEGRATOR ? "Repairs" : spec.title;
        groups.set(spec.id, { id: spec.id, title, role: spec.role, files: [] });
      }
    for (const file of proposal.files) {
      const id = grouping === "task" ? (findAuthor(run.state, file.path) ?? "") : posix.dirname(file.path);
      const unowned = run.state.after ? "Contracts and earlier work" : "Contracts";
      const group = groups.get(id) ?? { id, title: grouping === "task" ? unowned : id, files: [] };
      groups.set(id, group);
      group.files.push(file);
    }
    return [...groups.values()].filter(({ files }) => files.length > 0);
  }

  /** In the order of the tree. */
  get files(): ProposedFile[] {
    return this.groups().flatMap(({ files }) => files);
  }

  file(path: string): ProposedFile | undefined {
    return this.session.proposal?.files.find((file) => file.path === path);
  }

  /** The file that a command is aimed at. Without a target, that of the active editor. */
  resolveFile(target: Target): ProposedFile | undefined {
    const named = target ?? vscode.window.activeTextEditor?.document.uri;
    if (!(named instanceof vscode.Uri)) return named && this.file(named.path);
    const path = isReviewUri(named) ? toProjectPath(named) : pathIn(this.session.project?.folder ?? "", named);
    return path === undefined ? undefined : this.file(path);
  }

  layout(path: string): Layout | undefined {
    const file = this.file(path);
    if (file && !this.layouts.has(file)) this.layouts.set(file, layOut(file));
    return file && this.layouts.get(file);
  }

  /** The layout of the text that a document holds, which lags behind a decision until the editor has reloaded it. */
  layoutIn(document: vscode.TextDocument): Layout | undefined {
    if (document.uri.scheme !== REVIEW_SCHEME) return undefined;
    const latest = this.layout(toProjectPath(document.uri));
    if (latest && latest !== this.shown.get(document) && latest.text === document.getText())
      this.shown.set(document, latest);
    return latest && this.shown.get(document);
  }

  /** The user's own file. */
  realUri(path: string): vscode.Uri {
    return vscode.Uri.joinPath(vscode.Uri.file(this.session.project?.folder ?? ""), path);
  }

  refresh(): Promise<void> {
    const look = async (): Promise<void> => {
      const run = this.open ? this.session.run : undefined;
      const [conflicts, checks] = await Promise.all([run?.conflicts(), run?.chosenChecks()]);
      const now = { conflicts: new Set(conflicts), checks };
      // Each redraw puts off the lenses and makes the tree flicker.
      if (isDeepStrictEqual(now, { conflicts: this.conflicts, checks: this.checks })) return;
      this.conflicts = now.conflicts;
      this.checks = checks;
      this.changes.fire();
    };
    return this.looks(look).catch(logFault);
  }

  /** Resolves when all of it is up to date with the run. */
  async settled(): Promise<void> {
    await this.session.settled();
    await this.looks(async () => {});
  }

  dispose(): void {
    clearTimeout(this.typing);
    this.listeners.dispose();
  }

  private touched(uri: vscode.Uri): void {
    const { project, proposal } = this.session;
    const touched = project && pathIn(project.folder, uri);
    if (!touched || !proposal?.files.some(({ path, from }) => path === touched || from === touched)) return;
    clearTimeout(this.typing);
    this.typing = setTimeout(() => void this.refresh(), TYPING_PAUSE_MS);
  }
}
