import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Hunk, NextStep, ProposedFile } from "../../engine/index";
import { serial } from "../../run/serial";
import { findOpenOwner } from "../../run/state/fold-proposal";
import { isActive } from "../../run/state/queries";
import type { ChoiceStatus } from "../../run/views/choice-text";
import { listDecisions } from "../../run/views/hunk-groups";
import { logFault } from "../messages";
import { pathFrom } from "../session/buffers";
import type { Session } from "../session/session";
import { type Group, type Grouping, groupFiles } from "./grouping";
import { isUndecided, type Layout, layOut } from "./layout";
import { isReviewUri, REVIEW_SCHEME, toProjectPath } from "./uris";

/** What a command is given: by a title button, by a lens or a row of the tree, or by a key or the palette. */
export type Target = vscode.Uri | { path: string; hunk?: string } | undefined;

/** The hunks that one click accepts or rejects. The first is where it is shown. */
export type Decision = [Hunk, ...Hunk[]];

/** What follows from the proposal and the way that it is shown. It is worked out again after each change. */
interface Derived {
  files: ProposedFile[];
  decisions: Decision[];
  fileByHunk: Map<string, ProposedFile>;
  decisionByHunk: Map<string, Decision>;
  layouts: Map<string, Layout>;
}

const GROUPING = "review.grouping";
const TAKEN_STEPS = "review.takenSteps";
const KEPT_STEPS = 20;

/** What every part of the review shows: the proposal, and how it stands against the user's files. */
export class InlineReview {
  conflicts: ReadonlySet<string> = new Set();
  /** Undefined until it has been looked at. */
  choice?: ChoiceStatus;
  nextSteps: NextStep[] = [];
  /** The hunk that the review last moved to, until the user moves elsewhere. `seen` once it has been on screen. */
  arrival?: { id: string; seen: boolean };
  /** Decisions are made one at a time, so that a key pressed twice acts on two of them. */
  readonly inTurn = serial();

  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  private readonly split = new Set<string>();
  private readonly shown = new WeakMap<vscode.TextDocument, Layout>();
  private readonly conflictLooks = serial();
  private readonly choiceLooks = serial();
  private cached?: Derived;

  constructor(
    readonly session: Session,
    private readonly memory: vscode.Memento,
  ) {}

  /** Nobody drives the run, so the proposal is final. */
  get open(): boolean {
    return this.session.proposal !== undefined && this.session.driver === "nobody";
  }

  /** While the team works in this window, a file can be decided once no open task owns it. */
  canDecide(hunks: readonly Hunk[]): boolean {
    const { run, driver } = this.session;
    if (this.open) return true;
    if (!run || driver !== "here" || !isActive(run.state.status)) return false;
    return hunks.every(({ id }) => !findOpenOwner(run.state, this.findFileWith(id)?.path ?? ""));
  }

  get grouping(): Grouping {
    return this.memory.get<Grouping>(GROUPING, "task");
  }

  async groupBy(grouping: Grouping): Promise<void> {
    await this.memory.update(GROUPING, grouping);
    this.redraw();
  }

  groups(grouping = this.grouping): Group[] {
    const { run, proposal } = this.session;
    return run && proposal ? groupFiles(run.state, proposal, grouping) : [];
  }

  /** In the order of the tree. */
  get files(): ProposedFile[] {
    return this.derived.files;
  }

  /** In the order of the tree. */
  get decisions(): Decision[] {
    return this.derived.decisions;
  }

  get undecided(): Decision[] {
    return this.decisions.filter(([first]) => isUndecided(first));
  }

  file(path: string): ProposedFile | undefined {
    return this.session.proposal?.files.find((file) => file.path === path);
  }

  findFileWith(hunk: string): ProposedFile | undefined {
    return this.derived.fileByHunk.get(hunk);
  }

  findDecisionWith(hunk: string): Decision | undefined {
    return this.derived.decisionByHunk.get(hunk);
  }

  /** Those that have a hunk in one of the files. */
  listDecisionsIn(files: readonly ProposedFile[]): Decision[] {
    return [...new Set(files.flatMap(({ hunks }) => hunks.map(({ id }) => this.findDecisionWith(id))))].filter(
      (decision) => decision !== undefined,
    );
  }

  splitGroup(group: string): void {
    this.split.add(group);
    this.redraw();
  }

  /** The file that a command is aimed at. Without a target, that of the active editor. */
  resolveFile(target: Target): ProposedFile | undefined {
    const named = target ?? vscode.window.activeTextEditor?.document.uri;
    if (!(named instanceof vscode.Uri)) return named && this.file(named.path);
    const path = isReviewUri(named) ? toProjectPath(named) : pathFrom(this.session.project?.folder ?? "", named);
    return path === undefined ? undefined : (this.file(path) ?? this.files.find(({ from }) => from === path));
  }

  /** The decision whose lens was clicked. */
  resolveDecision(target: Target): Decision | undefined {
    const id = target instanceof vscode.Uri ? undefined : target?.hunk;
    return id === undefined ? undefined : this.findDecisionWith(id);
  }

  layout(path: string): Layout | undefined {
    const { layouts } = this.derived;
    const file = this.file(path);
    if (file && !layouts.has(path)) {
      const folded = file.generated && !file.hunks.some(({ group }) => this.split.has(group));
      layouts.set(path, layOut(file, { folded }));
    }
    return layouts.get(path);
  }

  /** The layout of the text that a document holds, which lags behind a decision until the editor has reloaded it. */
  layoutIn(document: vscode.TextDocument): Layout | undefined {
    if (document.uri.scheme !== REVIEW_SCHEME) return undefined;
    const latest = this.layout(toProjectPath(document.uri));
    if (latest && latest !== this.shown.get(document) && latest.text === document.getText())
      this.shown.set(document, latest);
    return latest && this.shown.get(document);
  }

  realUri(path: string): vscode.Uri {
    return vscode.Uri.joinPath(vscode.Uri.file(this.session.project?.folder ?? ""), path);
  }

  /** The user's own file, under whichever of its names it has now. */
  findRealFile({ path, from }: ProposedFile): vscode.Uri | undefined {
    const uris = [path, from ?? path].map((name) => this.realUri(name));
    return uris.find(({ fsPath }) => existsSync(fsPath));
  }

  redraw(): void {
    this.cached = undefined;
    this.changes.fire();
  }

  /** Looks at the proposal's own files again. */
  async refresh(): Promise<void> {
    await this.session.refreshProposal();
    await this.refreshConflicts();
  }

  refreshConflicts(): Promise<void> {
    return this.conflictLooks(async () => {
      const conflicts = new Set(await this.session.run?.conflicts());
      // Each redraw puts off the lenses and makes the tree flicker.
      if (isDeepStrictEqual(conflicts, this.conflicts)) return;
      this.conflicts = conflicts;
      this.redraw();
    }).catch(logFault);
  }

  /** Looks at the whole folder, which takes a snapshot. */
  refreshChoice(): Promise<void> {
    return this.choiceLooks(async () => {
      const run = this.open ? this.session.run : undefined;
      const [choice, steps = []] = await Promise.all([run?.choice(), run?.nextSteps()]);
      const nextSteps = steps.filter((step) => !this.takenSteps.includes(this.nameStep(step)));
      if (isDeepStrictEqual([choice, nextSteps], [this.choice, this.nextSteps])) return;
      this.choice = choice;
      this.nextSteps = nextSteps;
      this.changes.fire();
    }).catch(logFault);
  }

  /** A step that the user has taken is not listed again for this revision. */
  async markTaken(step: NextStep): Promise<void> {
    await this.memory.update(TAKEN_STEPS, [...this.takenSteps.slice(-KEPT_STEPS), this.nameStep(step)]);
    await this.refreshChoice();
  }

  private get takenSteps(): string[] {
    return this.memory.get<string[]>(TAKEN_STEPS, []);
  }

  private nameStep({ text, run }: NextStep): string {
    return JSON.stringify([this.session.run?.id, this.session.proposal?.revision.number, text, run]);
  }

  private get derived(): Derived {
    this.cached ??= this.derive();
    return this.cached;
  }

  private derive(): Derived {
    const files = this.groups().flatMap((group) => group.files);
    // A generated file's hunks come last, so that a decision is shown at the change that caused them.
    const hunks = files.toSorted((a, b) => Number(a.generated) - Number(b.generated)).flatMap((file) => file.hunks);
    const inConflict = hunks.filter(({ id }) => this.conflicts.has(id)).map(({ group }) => group);
    const decisions = listDecisions(hunks, new Set([...this.split, ...inConflict]));
    return {
      files,
      decisions,
      fileByHunk: new Map(files.flatMap((file) => file.hunks.map(({ id }) => [id, file]))),
      decisionByHunk: new Map(decisions.flatMap((decision) => decision.map(({ id }) => [id, decision]))),
      layouts: new Map(),
    };
  }
}
