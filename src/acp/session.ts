import type { AvailableCommand, ContentBlock, StopReason } from "@agentclientprotocol/sdk";
import type { Project, Run, SettingsInput, Steer } from "../engine/index";
import { errorMessage, UserError } from "../run/errors";
import { typedPart } from "../run/protocol/panel-messages";
import { PLANNER } from "../run/schema/agents";
import { USER } from "../run/schema/plan";
import { explain } from "../run/schema/stops";
import { hasWorkLeft, openAsks } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { describeInterrupted } from "../run/views/choice-text";
import { prose } from "../run/views/markdown";
import { hasEnded } from "../run/views/phase";
import { renderReport } from "../run/views/report";
import { toTurnSummary } from "../run/views/turn";
import { followAsks } from "./asks";
import { asText, type Editor } from "./editor";
import { readMessage, type UserMessage } from "./message";
import { followProgress, showTasks } from "./progress";
import { offerProposal, undoLast } from "./proposal";

/** It is given the run when one is resumed. */
export type SettingsSource = (run?: Run) => SettingsInput;

export const COMMANDS: AvailableCommand[] = [
  { name: "apply", description: "Show the open proposal, and apply it" },
  { name: "undo", description: "Take back what you last applied or rejected" },
  { name: "resume", description: "Go on with a turn that was interrupted or failed" },
];

/** A message to a turn that has not ended answers its question, or else goes to the planner. */
function toSteer(state: RunState, text: string): Steer {
  const [ask] = openAsks(state);
  return ask?.kind === "question" ? { type: "answer", id: ask.id, answer: text } : { type: "note", to: PLANNER, text };
}

/** One conversation. Each prompt is a turn, or goes on with one that was paused. */
export class Session {
  private prompting?: AbortController;

  constructor(
    private readonly editor: Editor,
    private readonly project: Project,
    private readonly getSettings: SettingsSource,
    private run?: Run,
  ) {}

  async replay(): Promise<void> {
    const { editor, run } = this;
    if (!run) return;
    const quoteUser = (text: string): void =>
      editor.update({ sessionUpdate: "user_message_chunk", content: asText(`${text}\n\n`) });
    for (const turn of [...(await this.project.turns(run.id)), toTurnSummary(run.state)]) {
      quoteUser(typedPart(turn.request));
      for (const { from, text } of turn.messages) {
        if (from === USER) quoteUser(text);
        else editor.say(text);
      }
      editor.say(turn.reply);
      editor.say(turn.outcome);
    }
    showTasks(editor, run.state);
  }

  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    if (this.prompting) throw new UserError("A turn is going on. Wait for it, or cancel it.");
    this.prompting = new AbortController();
    const { signal } = this.prompting;
    try {
      const interrupted = await this.project.interruptedWrite();
      if (interrupted) throw new UserError(describeInterrupted(interrupted));
      await this.handle(readMessage(blocks, this.project.folder), signal);
      return signal.aborted ? "cancelled" : "end_turn";
    } finally {
      this.prompting = undefined;
    }
  }

  async cancel(): Promise<void> {
    this.prompting?.abort();
    if (this.run?.driver() === "here") await this.run.stop();
  }

  private async handle({ text, images }: UserMessage, signal: AbortSignal): Promise<void> {
    const { editor, project, run } = this;
    if (text === "/undo") return undoLast(editor, await this.openProposingRun());
    if (text === "/apply") {
      const wasOffered = await offerProposal(editor, await this.openProposingRun(), project.folder, signal);
      return editor.say(wasOffered ? "" : "There is nothing to apply.");
    }
    if (text === "/resume") {
      if (!run || !hasWorkLeft(run.state)) throw new UserError("There is nothing to resume.");
      return this.drive(run, this.getSettings(run), signal);
    }
    if (run && !hasEnded(run.state)) {
      if (images.length > 0) throw new UserError("An image can only start a turn. Send it when this turn has ended.");
      await run.steer(toSteer(run.state, text));
      return this.drive(run, this.getSettings(run), signal);
    }
    const request = { request: text, images, after: run?.id, session: editor.sessionId };
    this.run = await project.create(request, this.getSettings());
    await this.drive(this.run, undefined, signal);
  }

  private async openProposingRun(): Promise<Run> {
    if (!this.run) throw new UserError("This conversation has no proposal yet.");
    return this.project.open(await this.project.findProposingTurn(this.run.id));
  }

  private async drive(run: Run, settings: SettingsInput | undefined, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const endings = [followProgress(this.editor, run), followAsks(this.editor, run)];
    try {
      await run.drive({ settings });
    } catch (error) {
      // The run has recorded this as the reason why it failed, and that is told below.
      if (run.state.stop?.message !== errorMessage(error)) throw error;
    } finally {
      for (const end of endings) end();
    }
    if (!signal.aborted) await this.conclude(run, signal);
  }

  private async conclude(run: Run, signal: AbortSignal): Promise<void> {
    const { editor } = this;
    const { state } = run;
    const { stop, status } = state;
    if (stop?.name === "stopped") return editor.say("The turn waits for your next message.");
    const files = hasEnded(state) && state.planStage === "approved" ? await run.files() : [];
    if (files.length === 0) return editor.say(stop ? prose(explain(stop)) : "");
    editor.say(renderReport(state, files, await run.choice(), await run.saveScreenshots()));
    // Some editors allow every request unasked, which must not apply what has failed its checks.
    if (status === "ready") await offerProposal(editor, run, this.project.folder, signal);
    else editor.say("Say what to do next, `/resume`, or `/apply` it as it is.");
  }
}
