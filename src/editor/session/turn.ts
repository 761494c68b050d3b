import type * as vscode from "vscode";
import type { Project, Run } from "../../engine/api";
import type { Driver } from "../../run/protocol/panel-messages";
import type { RunEvent, Streamed } from "../../run/schema/events";
import { Settings, type SettingsInput } from "../../run/schema/settings";
import type { Steer } from "../../run/schema/steering";
import { isOutage } from "../../run/schema/stops";
import type { CheckResult } from "../../run/schema/verdicts";
import { findEntry, isActive } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { describePhase, type Phase } from "../../run/views/phase";
import { attempt } from "../messages";
import { changedSettings, readSettings } from "./settings";

const DRIVEN_SETTINGS = "drivenSettings";
const RUNS_REMEMBERED = 20;
const TAKES_SETTINGS: RunEvent["type"][] = ["run_resumed", "settings_changed"];
const ALWAYS_NEED_DRIVER: Steer["type"][] = [
  "answer",
  "note",
  "return_plan",
  "restore_plan",
  "retry_task",
  "skip_task",
  "take_partial",
  "allow_host",
];

interface DrivenSettings {
  run: string;
  settings: SettingsInput;
}

export interface TurnListener {
  onEvent(turn: Turn, event: RunEvent): void;
  onStreamed(turn: Turn, streamed: Streamed): void;
  onDriverChanged(turn: Turn): void;
}

interface TurnOptions {
  project: Project;
  run: Run;
  conversation: string;
  memory: vscode.Memento;
  listener: TurnListener;
}

function needsDriver(command: Steer, state: RunState): boolean {
  if (command.type === "post") return findEntry(state, command.key)?.contract ?? false;
  return ALWAYS_NEED_DRIVER.includes(command.type);
}

/** One run of a conversation, which this window follows and can drive. */
export class Turn implements vscode.Disposable {
  readonly project: Project;
  readonly run: Run;
  /** The id of its conversation's first turn. */
  readonly conversation: string;
  /** As last seen, which spares a look at the run's lock. */
  driver: Driver;
  /** It ended while another conversation was on show. */
  endedUnseen = false;
  readonly dispose: () => void;

  private readonly memory: vscode.Memento;
  private readonly listener: TurnListener;
  private driving?: Promise<void>;
  /** A drive cleans up for a moment after the run's last event, and holds the run until then. */
  private isWindingDown = false;

  constructor({ project, run, conversation, memory, listener }: TurnOptions) {
    this.project = project;
    this.run = run;
    this.conversation = conversation;
    this.memory = memory;
    this.listener = listener;
    this.driver = run.driver();
    this.dispose = run.subscribe({
      onEvent: (event) => {
        this.noteEvent(event);
        listener.onEvent(this, event);
      },
      onStreamed: (streamed) => listener.onStreamed(this, streamed),
    });
  }

  get state(): RunState {
    return this.run.state;
  }

  get phase(): Phase {
    return describePhase(this.state, this.driver !== "nobody");
  }

  get needsUser(): boolean {
    return this.endedUnseen || this.phase.kind === "asking" || this.phase.kind === "awaiting_approval";
  }

  get isReplay(): boolean {
    return this.state.settings.replay !== undefined;
  }

  /** Sets a run going that has just been created. */
  start(): void {
    this.rememberSettings();
    this.drive({});
  }

  resume(settings?: SettingsInput): void {
    this.drive({ settings: { ...this.newSettings(), ...settings } });
  }

  async steer(command: Steer): Promise<void> {
    await this.run.steer(command);
    if (needsDriver(command, this.state)) this.goOn();
  }

  /** Has the run act on what was recorded for it, without another go for its failed tasks. */
  goOn(): void {
    if (this.run.driver() === "nobody") this.drive({ settings: this.newSettings(), retry: false });
    else if (this.isWindingDown) void this.driving?.then(() => this.goOn());
  }

  async waitUntilReleased(): Promise<void> {
    if (this.isWindingDown) await this.driving;
  }

  /**
   * A run keeps its settings, which may come from a terminal's flags, except for those that the user has changed
   * since this window last drove it. A replay stays one.
   */
  newSettings(): SettingsInput {
    const before = this.readDrivenSettings().find(({ run }) => run === this.run.id)?.settings ?? Settings.parse({});
    const now = readSettings(this.project.folder);
    return { ...changedSettings(before, now), sandbox: now.sandbox, replay: this.state.settings.replay };
  }

  checkChosen(signal: AbortSignal, branch?: string): Promise<CheckResult[]> {
    const checking = this.run.checkChosen(signal, this.newSettings(), branch);
    this.refreshDriver();
    return checking.finally(() => this.refreshDriver());
  }

  refreshDriver(): void {
    const driver = this.run.driver();
    if (driver === this.driver) return;
    this.driver = driver;
    this.listener.onDriverChanged(this);
  }

  private noteEvent(event: RunEvent): void {
    if (TAKES_SETTINGS.includes(event.type) && this.run.driver() === "here") this.rememberSettings();
    if (event.type !== "status_changed" || !this.driving) return;
    // A run that an outage has paused is still driven, and tries again by itself.
    this.isWindingDown = !isActive(event.status) && !isOutage(event.stop);
  }

  private drive(options: Parameters<Run["drive"]>[0]): void {
    const driving = attempt(() => this.run.drive(options)).then(() => {
      if (this.driving === driving) this.driving = undefined;
      this.refreshDriver();
    });
    this.driving = driving;
    this.isWindingDown = false;
    this.refreshDriver();
  }

  private readDrivenSettings(): DrivenSettings[] {
    return this.memory.get<DrivenSettings[]>(DRIVEN_SETTINGS, []);
  }

  private rememberSettings(): void {
    const others = this.readDrivenSettings().filter(({ run }) => run !== this.run.id);
    const own = { run: this.run.id, settings: readSettings(this.project.folder) };
    void this.memory.update(DRIVEN_SETTINGS, [own, ...others].slice(0, RUNS_REMEMBERED));
  }
}
