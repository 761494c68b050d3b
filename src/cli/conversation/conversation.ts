import type { Project, Run, SettingsInput } from "../../engine/index";
import { errorMessage, UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { typedPart } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import { Settings } from "../../run/schema/settings";
import { hasWorkLeft, isActive, sumSpend } from "../../run/state/queries";
import { dollarsText } from "../../run/views/wording";
import { err, oneLine, plain } from "../output";
import { summaryLines } from "../summary";
import { type ConversationControls, SLASH_COMMANDS } from "./commands";
import { completeLine } from "./completion";
import { type Input, openInput, toHistoryEntry } from "./input";
import { driveTurn, type Turn } from "./turn";

const RECALLED_RUNS = 50;
/** A path, or a stack trace that starts with one, is no command. */
const SLASH_COMMAND = /^\/[a-z]+$/i;

async function readHistory(project: Project): Promise<string[]> {
  const runs = (await project.list()).slice(0, RECALLED_RUNS);
  const whole = runs.filter(({ request }) => request.length < LIMITS.listedRequestCharacters);
  return [...new Set(whole.map(({ request }) => toHistoryEntry(typedPart(request))))];
}

/** The conversation at a terminal. Its messages are dealt with in order, and each starts a turn or joins the one under way. */
export class TerminalConversation implements ConversationControls {
  private input?: Input;
  private turn?: Turn;
  private history: string[] = [];
  private pending: Promise<void> = Promise.resolve();
  private isLeaving = false;
  private leave = (): void => {};

  /** `getSettings` is given the settings of a run that is resumed. */
  constructor(
    readonly project: Project,
    private readonly getSettings: (run?: Run) => SettingsInput,
    public run?: Run,
  ) {}

  /** Resolves when the user has left, and no turn is going on. */
  async open(): Promise<void> {
    const left = new Promise<void>((resolve) => {
      this.leave = resolve;
    });
    this.history = await readHistory(this.project);
    err.say(err.paint("dim", "Ask a question, or say what to change. /help lists the commands."));
    if (this.run) err.say(plain(`Going on after: ${oneLine(typedPart(this.run.state.request))}`));
    this.openInput();
    await left;
    await this.pending;
    this.input?.close();
    if (this.turn) await this.run?.stop();
    await this.turn?.ended;
  }

  startAnew(): void {
    this.run = undefined;
    err.say("This is a new conversation. Proposals of the last one stay open.");
  }

  resume(): void {
    const { run } = this;
    if (!run || !hasWorkLeft(run.state)) throw new UserError("There is nothing to resume.");
    this.openInput();
    this.drive(run, { settings: { ...this.getSettings(run), ...this.extendBudget(run) } });
  }

  quit(): void {
    this.isLeaving = true;
    this.leave();
  }

  /** A turn that has spent its budget would pause again at once. To go on with it gives it what a new turn would have. */
  private extendBudget({ state }: Run): SettingsInput {
    if (state.stop?.name !== "budget") return {};
    const { budget_usd, max_tokens } = Settings.parse(this.getSettings());
    const { known_usd, tokens } = sumSpend(state.spend);
    this.print([err.paint("yellow", `Going on with another ${dollarsText(budget_usd)} at most.`)]);
    return {
      budget_usd: Math.ceil((known_usd + budget_usd) * 100) / 100,
      max_tokens: max_tokens && tokens + max_tokens,
    };
  }

  private openInput(): Input {
    this.input ??= openInput({
      history: this.history,
      complete: (line) => completeLine(line, [...SLASH_COMMANDS.keys()], () => this.project.listFiles()),
      onMessage: (text) => this.enqueue(() => this.handle(text)),
      onInterrupt: (key) => this.enqueue(() => this.interrupt(key)),
      onEnd: () => this.quit(),
    });
    if (!this.turn) this.input.show([], "> ");
    return this.input;
  }

  private print(lines: string[]): void {
    if (this.input) this.input.print(lines);
    else err.say(...lines);
  }

  private enqueue(step: () => Promise<void>): void {
    this.pending = this.pending
      .then(step)
      .catch((error: unknown) => this.print([err.paint("red", errorMessage(error))]));
  }

  private async interrupt(key: "escape" | "ctrl+c"): Promise<void> {
    if (this.turn) await this.run?.stop();
    else if (key === "ctrl+c") this.quit();
  }

  private async handle(text: string): Promise<void> {
    // What is typed while a turn cleans up belongs to the next.
    if (this.turn?.isCleaningUp()) await this.finishTurn(this.turn);
    if (SLASH_COMMAND.test(text)) return this.runCommand(text.toLowerCase());
    const [firstWord = ""] = text.split(/\s/);
    if (SLASH_COMMANDS.has(firstWord)) throw new UserError(`${firstWord} takes nothing after it.`);
    if (this.turn) return this.turn.send(text);
    const { run } = this;
    const wasInterrupted = run && (run.state.status === "paused" || isActive(run.state.status));
    if (wasInterrupted) {
      // The turn keeps its work, and the planner decides what the message changes.
      await run.steer({ type: "note", to: PLANNER, text });
      return this.resume();
    }
    this.run = await this.project.create({ request: text, after: run?.id }, this.getSettings());
    this.drive(this.run, {});
  }

  /** A command has the terminal to itself, since it may ask questions of its own. */
  private async runCommand(name: string): Promise<void> {
    const command = SLASH_COMMANDS.get(name);
    if (!command) throw new UserError(`There is no command ${name}. /help lists them.`);
    if (command.describe) return this.print(await command.describe(this));
    if (this.turn) throw new UserError(`Wait for the turn to end before ${name}, or press Esc.`);
    this.input?.close();
    this.input = undefined;
    try {
      await command.run?.(this);
    } finally {
      if (!this.isLeaving) this.openInput();
    }
  }

  private drive(run: Run, options: Parameters<Run["drive"]>[0]): void {
    const turn = driveTurn(run, options, this.openInput());
    this.turn = turn;
    void turn.ended.then(() => this.enqueue(() => this.finishTurn(turn)));
  }

  private async finishTurn(turn: Turn): Promise<void> {
    const fault = await turn.ended;
    if (this.turn !== turn) return;
    this.turn = undefined;
    this.input?.show([], "> ");
    if (fault !== undefined) return this.print([err.paint("red", fault)]);
    const { run } = turn;
    const { state } = run;
    // A message that came just as the turn ended has been recorded, and not read.
    if (state.status === "ready" && hasWorkLeft(state) && !this.isLeaving) return this.resume();
    if (state.stop?.name === "stopped")
      return this.print([err.paint("yellow", "Interrupted. Say what to do instead, or /resume.")]);
    if (state.stop?.name === "budget")
      return this.print([
        err.paint("yellow", `${state.stop.message} A message or /resume goes on, with as much again.`),
      ]);
    if (state.answer !== undefined) return this.print([""]);
    const proposal = await run.proposal();
    const next = proposal?.files.length
      ? [err.paint("dim", "/diff shows it, /review goes through it, /apply takes it all. Or ask for more.")]
      : [];
    const screenshots = await run.saveScreenshots();
    this.print(["", ...summaryLines(state, proposal, err, { screenshots }), ...next, ""]);
  }
}
