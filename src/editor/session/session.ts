import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Project, Run, RunRequest, RunSummary } from "../../engine/api";
import type { Proposal } from "../../engine/index";
import type { RunEvent, Streamed } from "../../run/schema/events";
import { Settings, type SettingsInput } from "../../run/schema/settings";
import type { Steer } from "../../run/schema/steering";
import type { CheckResult } from "../../run/schema/verdicts";
import { serial } from "../../run/serial";
import { findEntry } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { attempt, logFault } from "../messages";
import type { Projects } from "./projects";
import { changedSettings, settingsFor } from "./settings";

const LAST_DRIVEN = "lastDriven";
const DRIVER_POLL_MS = 2_000;
const TAKES_SETTINGS: RunEvent["type"][] = ["run_resumed", "settings_changed"];
const CHANGES_PROPOSAL: RunEvent["type"][] = ["status_changed", "task_merged", "files_written", "checks_ran"];

function needsDriver(command: Steer, state: RunState): boolean {
  if (command.type === "post") return findEntry(state, command.key)?.contract ?? false;
  if (command.type === "note") return state.status === "ready" || state.status === "needs_attention";
  return ["answer", "return_plan", "restore_plan", "retry_task", "skip_task", "take_partial", "allow_host"].includes(
    command.type,
  );
}

/** The run on show in this window. Each action reports its own failure to the user, and then gives false. */
export class Session implements vscode.Disposable {
  project?: Project;
  run?: Run;
  proposal?: Proposal;
  /** As last seen, which spares a look at the run's lock. */
  driver?: ReturnType<Run["driver"]>;
  /** Resolves once the folder's latest run, if it has one, is on show. */
  restored: Promise<void>;

  private readonly swapped = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<RunEvent>();
  private readonly streamed = new vscode.EventEmitter<Streamed>();
  private readonly drivers = new vscode.EventEmitter<void>();
  private readonly proposals = new vscode.EventEmitter<void>();
  readonly onDidSwapRun = this.swapped.event;
  /** `run.state` already holds the event. */
  readonly onEvent = this.events.event;
  readonly onStreamed = this.streamed.event;
  readonly onDidChangeDriver = this.drivers.event;
  readonly onDidChangeProposal = this.proposals.event;

  private readonly listeners: vscode.Disposable;
  private unfollow?: () => void;
  private readonly loads = serial();

  constructor(
    private readonly projects: Projects,
    private readonly memory: vscode.Memento,
  ) {
    this.restored = this.restore().catch(logFault);
    // A driver in another process may come, go or die without an event.
    const watch = setInterval(() => this.noteDriver(), DRIVER_POLL_MS);
    this.listeners = vscode.Disposable.from(
      { dispose: () => clearInterval(watch) },
      vscode.workspace.onDidGrantWorkspaceTrust(() => {
        if (!this.run) this.restored = this.restore().catch(logFault);
      }),
    );
  }

  /** Resolves once the run is recorded, and leaves it going. `settings` are laid over the user's. */
  start(request: RunRequest, chosen?: Project, settings?: SettingsInput): Promise<boolean> {
    return attempt(async () => {
      await this.restored;
      const project = chosen ?? (request.after ? this.project : await this.projects.choose());
      if (!project || !(await this.leaveRun())) return false;
      const run = await project.create(request, { ...settingsFor(project.folder), ...settings });
      this.show(project, run);
      void this.projects.remember(project);
      this.noteSettings(run);
      this.drive(run, {});
      return true;
    });
  }

  resume(settings?: SettingsInput): Promise<boolean> {
    return this.withRun((run) => this.drive(run, { settings: { ...this.newSettings(), ...settings } }));
  }

  stop(): Promise<boolean> {
    return this.withRun((run) => run.stop());
  }

  steer(command: Steer): Promise<boolean> {
    return this.withRun(async (run) => {
      await run.steer(command);
      if (needsDriver(command, run.state)) this.goOn();
    });
  }

  /** Has the run act on what was recorded for it, without another go for its failed tasks. */
  goOn(): void {
    const { run } = this;
    if (run?.driver() === "nobody") this.drive(run, { settings: this.newSettings(), retry: false });
  }

  /**
   * A run keeps its settings, which may come from a terminal's flags, except for those that the user has changed
   * since this window last drove it. A replay stays one.
   */
  newSettings(): SettingsInput {
    const last = this.memory.get<{ run: string; settings: SettingsInput }>(LAST_DRIVEN);
    const before = last && last.run === this.run?.id ? last.settings : Settings.parse({});
    const now = settingsFor(this.project?.folder);
    return { ...changedSettings(before, now), sandbox: now.sandbox, replay: this.run?.state.settings.replay };
  }

  async checkChosen(signal: AbortSignal, branch?: string): Promise<CheckResult[]> {
    const checking = this.run?.checkChosen(signal, this.newSettings(), branch);
    this.noteDriver();
    return (await checking?.finally(() => this.noteDriver())) ?? [];
  }

  open(id: string, project = this.project): Promise<boolean> {
    return attempt(async () => {
      if (id === this.run?.id) return true;
      if (!project || !(await this.leaveRun())) return false;
      this.show(project, await project.open(id));
      void this.projects.remember(project);
      return true;
    });
  }

  /** The folder's runs, newest first. */
  async list(): Promise<RunSummary[]> {
    await this.restored;
    return (await this.project?.list()) ?? [];
  }

  /** Looks at the user's files again, since they decide which hunks count as accepted. */
  async refreshProposal(): Promise<void> {
    if (this.run) this.loadProposal(this.run, { onlyIfChanged: true });
    await this.settled();
  }

  /** Resolves when `proposal` is up to date with every event so far. */
  async settled(): Promise<void> {
    await this.restored;
    await this.loads(async () => {});
  }

  dispose(): void {
    this.listeners.dispose();
    this.unfollow?.();
  }

  private async restore(): Promise<void> {
    const project = await this.projects.remembered();
    this.project = project;
    const [latest] = (await project?.list()) ?? [];
    if (project && latest) this.show(project, await project.open(latest.id));
  }

  private withRun(action: (run: Run) => void | Promise<void>): Promise<boolean> {
    return attempt(async () => {
      await this.restored;
      if (!this.run) return false;
      await action(this.run);
      return true;
    });
  }

  /** A run that went on out of sight could wait for an answer, or spend, unnoticed. */
  private async leaveRun(): Promise<boolean> {
    if (this.run?.driver() !== "here") return true;
    const detail = "It keeps its work, and you can reopen and resume it later.";
    const stop = await vscode.window.showWarningMessage("Stop the run in progress?", { modal: true, detail }, "Stop");
    if (stop) await this.run.stop();
    return stop !== undefined;
  }

  private show(project: Project, run: Run): void {
    this.unfollow?.();
    this.project = project;
    this.run = run;
    this.proposal = undefined;
    this.unfollow = run.subscribe({
      onEvent: (event) => {
        if (CHANGES_PROPOSAL.includes(event.type)) this.loadProposal(run);
        if (TAKES_SETTINGS.includes(event.type) && run.driver() === "here") this.noteSettings(run);
        this.events.fire(event);
      },
      onStreamed: (streamed) => this.streamed.fire(streamed),
    });
    this.driver = run.driver();
    this.swapped.fire();
    this.loadProposal(run);
  }

  private loadProposal(run: Run, { onlyIfChanged = false } = {}): void {
    const load = async (): Promise<void> => {
      const proposal = await run.proposal();
      if (run !== this.run || (onlyIfChanged && isDeepStrictEqual(proposal, this.proposal))) return;
      this.proposal = proposal;
      this.proposals.fire();
    };
    this.loads(load).catch(logFault);
  }

  private drive(run: Run, options: Parameters<Run["drive"]>[0]): void {
    void attempt(() => run.drive(options)).then(() => this.noteDriver());
    this.noteDriver();
  }

  private noteSettings({ id }: Run): void {
    void this.memory.update(LAST_DRIVEN, { run: id, settings: settingsFor(this.project?.folder) });
  }

  private noteDriver(): void {
    const driver = this.run?.driver();
    if (driver === this.driver) return;
    this.driver = driver;
    this.drivers.fire();
  }
}
