import { clearScreenDown, moveCursor } from "node:readline";
import type { Run } from "../engine/index";
import { findAgent } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { shownTasks } from "../run/views/outcome";
import { costText, STATUS_WORDS } from "../run/views/wording";
import { eventLines } from "./event-text";
import { err, oneLine } from "./output";

export interface Progress {
  /** Keeps the live lines off the screen while something else uses it. */
  aside<Result>(work: () => Promise<Result>): Promise<Result>;
  end(): void;
}

const REDRAW_MS = 100;
const NO_WRAP = ["\u001b[?7l", "\u001b[?7h"];

function liveLines(state: RunState): string[] {
  const open = shownTasks(state).filter(({ status }) => status === "running" || status === "pending");
  const stages = state.agents.filter(({ id, doing }) => doing && !open.some(({ spec }) => spec.id === id));
  const rows = [
    ...stages.map(({ id, doing }) => [id, doing]),
    ...open.map(({ spec: { id }, status }) => [
      id,
      status === "pending" ? "Waiting to start" : (findAgent(state, id)?.doing ?? "Starting"),
    ]),
  ];
  const width = Math.max(0, ...rows.map(([id = ""]) => id.length));
  return [
    err.paint("bold", `${STATUS_WORDS[state.status]} · ${state.settings.replay ? "replay" : costText(state.spend)}`),
    ...rows.map(
      ([id = "", doing = ""]) => `  ${err.paint("cyan", id.padEnd(width))}  ${err.paint("dim", oneLine(doing))}`,
    ),
  ].slice(0, (err.stream.rows || 24) - 1);
}

/** Tells of a run on stderr. At a terminal, a line for each agent also shows what it is doing now. */
export function showProgress(run: Run): Progress {
  const { stream } = err;
  const live = stream.isTTY && process.env.TERM !== "dumb";
  let drawn = 0;
  let hidden = false;
  const erase = (): void => {
    if (drawn > 0) moveCursor(stream, 0, -drawn);
    if (drawn > 0) clearScreenDown(stream);
    drawn = 0;
  };
  const draw = (): void => {
    if (hidden) return;
    const lines = liveLines(run.state);
    erase();
    // A wrapped line would take more rows than are erased.
    stream.write(NO_WRAP.join(`${lines.join("\n")}\n`));
    drawn = lines.length;
  };
  const timer = live ? setInterval(draw, REDRAW_MS) : undefined;
  const unsubscribe = run.subscribe({
    onEvent(event) {
      const lines = eventLines(event, run.state, err, { steps: !live });
      if (lines.length > 0) erase();
      err.say(...(hidden && lines.length > 0 ? ["", ...lines] : lines));
    },
  });
  return {
    async aside(work) {
      erase();
      hidden = true;
      return work().finally(() => {
        hidden = false;
      });
    },
    end() {
      clearInterval(timer);
      unsubscribe();
      erase();
    },
  };
}
