import type { Run } from "../../engine/index";
import { errorMessage } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import type { Ask } from "../../run/schema/asks";
import type { RunEvent, Streamed } from "../../run/schema/events";
import { openAsks } from "../../run/state/queries";
import { hasEnded } from "../../run/views/phase";
import { eventLines } from "../event-text";
import { err, oneLine, plain } from "../output";
import { planLines } from "../plan-text";
import { followLiveLines } from "../progress";
import { askLines, PLAN_QUESTION, toSteer } from "../questions";
import type { Input } from "./input";

/** A turn that is going on. */
export interface Turn {
  run: Run;
  /** Resolves when the run is ready or has stopped, with any fault that the run itself does not tell. */
  ended: Promise<string | undefined>;
  /** Whether the run has ended, though `ended` may not have resolved yet. */
  isCleaningUp(): boolean;
  /** An answer to the question on the screen, or else a message to the planner. */
  send(text: string): Promise<void>;
}

const REDRAW_MS = 100;
const SHOWN_BY_RESULT = ["submit_answer", "submit_plan", "finish"];
const HINT = "Type to tell the planner something. Esc interrupts.";

/** Prints an answer line by line as it is written. */
function followAnswer(input: Input): { add(text: string): void; end(whole?: string): void; getOpenLine(): string } {
  let printed = "";
  let openLine = "";
  return {
    getOpenLine: () => openLine,
    add(text) {
      const lines = (openLine + text).split("\n");
      openLine = lines.pop() ?? "";
      printed += lines.map((line) => `${line}\n`).join("");
      input.print(lines.map(plain));
    },
    end(whole = "") {
      const start = printed.trimStart();
      const rest = `${whole}\n`.startsWith(start) ? whole.slice(start.length) : whole;
      if (rest) input.print([plain(rest)]);
      printed = "";
      openLine = "";
    },
  };
}

/** Drives a run, with its progress above the input. */
export function driveTurn(run: Run, options: Parameters<Run["drive"]>[0], input: Input): Turn {
  const { state } = run;
  const live = followLiveLines(run);
  const answer = followAnswer(input);
  const shownAsks = new Set<Ask>();
  /** It changes only while nothing is typed, so that a message never turns into an answer halfway. */
  let answering: Ask | undefined;
  let isCleaningUp = false;

  function draw(): void {
    const [ask] = state.halt ? [] : openAsks(state);
    if (ask && !shownAsks.has(ask)) {
      shownAsks.add(ask);
      input.print(askLines(ask));
    }
    if (input.isEmpty()) answering = ask;
    if (answering) {
      input.show([], answering.kind === "plan" ? PLAN_QUESTION : "Your answer: ");
      return;
    }
    const writing = answer.getOpenLine();
    input.show([...(writing ? [plain(writing)] : []), ...live.getLines(), err.paint("dim", HINT)], "> ");
  }

  function onEvent(event: RunEvent): void {
    switch (event.type) {
      case "request_answered":
      case "planner_replied":
        answer.end(event.text);
        break;
      // An answer that failed or was refused will be written anew.
      case "prompted":
      case "model_retrying":
        if (event.agent === PLANNER) answer.end();
        break;
      case "call_started":
        if (event.agent === PLANNER && !SHOWN_BY_RESULT.includes(event.name))
          input.print([err.paint("dim", oneLine(event.label))]);
        break;
      case "status_changed":
        isCleaningUp = hasEnded(state);
        break;
      default:
    }
    if (event.type !== "planner_replied") input.print(eventLines(event, state, err, { steps: false }));
  }

  function onStreamed({ kind, text }: Streamed): void {
    if (kind === "answer") answer.add(text);
  }

  async function drive(): Promise<string | undefined> {
    if (state.planStage === "proposed") input.print(planLines(state, err));
    const unsubscribe = run.subscribe({ onEvent, onStreamed });
    const timer = setInterval(draw, REDRAW_MS);
    try {
      await run.drive(options);
      return undefined;
    } catch (error) {
      // The run has recorded this as the reason why it failed, and the summary says it.
      return state.stop?.message === errorMessage(error) ? undefined : errorMessage(error);
    } finally {
      clearInterval(timer);
      unsubscribe();
      live.end();
    }
  }

  return {
    run,
    ended: drive(),
    isCleaningUp: () => isCleaningUp,
    async send(text) {
      const ask = answering && openAsks(state).includes(answering) ? answering : undefined;
      const command = ask ? toSteer(ask, text) : { type: "note" as const, to: PLANNER, text };
      if (command) await run.steer(command);
      else input.print([err.paint("yellow", "Answer with one of the numbers above.")]);
    },
  };
}
