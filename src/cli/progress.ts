import { clearScreenDown, moveCursor } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import type { Run } from "../engine/index";
import { ENGINE } from "../run/schema/plan";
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
const OUTPUT_LINES = 4;
const OUTPUT_CHARACTERS = 2_000;
/** Left for what the user types. */
const SPARE_ROWS = 4;
const NO_WRAP = ["\u001b[?7l", "\u001b[?7h"];

function listLiveLines(state: RunState, checkOutput: string): string[] {
  const open = shownTasks(state).filter(({ status }) => status === "running" || status === "pending");
  const stages = state.agents.filter(({ id, doing }) => doing && !open.some(({ spec }) => spec.id === id));
  const rows = [
    ...stages.map(({ id, doing }) => [id, doing]),
    ...open.map(({ spec: { id }, status }) => [
      id,
      status === "pending" ? "Waiting to start" : (findAgent(state, id)?.doing ?? "Starting"),
    ]),
  ];
  for (const command of state.checking?.running ?? []) rows.push(["check", command]);
  const lastLines = state.checking?.running.length
    ? checkOutput
        .split(/[\r\n]+/)
        .filter((line) => line.trim())
        .slice(-OUTPUT_LINES)
    : [];
  const width = Math.max(0, ...rows.map(([id = ""]) => id.length));
  return [
    err.paint("bold", `${STATUS_WORDS[state.status]} · ${state.settings.replay ? "replay" : costText(state.spend)}`),
    ...rows.map(
      ([id = "", doing = ""]) => `  ${err.paint("cyan", id.padEnd(width))}  ${err.paint("dim", oneLine(doing))}`,
    ),
    ...lastLines.map((line) => `    ${err.paint("dim", oneLine(stripVTControlCharacters(line)))}`),
  ].slice(0, Math.max(1, (err.stream.rows || 24) - SPARE_ROWS));
}

/** What each agent and the running check are doing now. */
export function followLiveLines(run: Run): { getLines(): string[]; end(): void } {
  let checkOutput = "";
  const end = run.subscribe({
    onEvent({ type }) {
      if (type === "check_started") checkOutput = "";
    },
    onStreamed({ agent, text }) {
      if (agent === ENGINE) checkOutput = (checkOutput + text).slice(-OUTPUT_CHARACTERS);
    },
  });
  return { getLines: () => listLiveLines(run.state, checkOutput), end };
}

/** Tells of a run on stderr. At a terminal, a line for each agent also shows what it is doing now. */
export function showProgress(run: Run): Progress {
  const { stream } = err;
  const live = stream.isTTY && process.env.TERM !== "dumb";
  const liveLines = followLiveLines(run);
  let drawn = 0;
  let hidden = false;
  const erase = (): void => {
    if (drawn === 0) return;
    moveCursor(stream, 0, -drawn);
    clearScreenDown(stream);
    drawn = 0;
  };
  const draw = (): void => {
    if (hidden) return;
    const lines = liveLines.getLines();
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
      liveLines.end();
      erase();
    },
  };
}
