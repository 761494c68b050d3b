import type { Command } from "commander";
import type { Run } from "../../engine/index";
import { isActive, openAsks } from "../../run/state/queries";
import type { RunState, Spend } from "../../run/state/state";
import type { ChoiceStatus } from "../../run/views/choice-text";
import { spendByRole } from "../../run/views/outcome";
import { renderReport } from "../../run/views/report";
import { resultOf } from "../../run/views/result";
import { type Activity, buildTimeline, sampleCells } from "../../run/views/timeline";
import { authorText, costText, dollarsText, durationText, STATUS_WORDS, tokensText } from "../../run/views/wording";
import { openCurrentProject, openCurrentRun, RUN_ARGUMENT } from "../current-project";
import { oneLine, out, plain, printJson } from "../output";
import { summaryLines } from "../summary";

const BAR_CELLS = 48;
const CELLS: Record<Activity, string> = { model: "█", tool: "▒", waiting: "·" };

function table(rows: string[][]): string[] {
  const measureColumn = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    plain(
      row
        .map((cell, column) => cell.padEnd(measureColumn(column)))
        .join("  ")
        .trimEnd(),
    ),
  );
}

function timelineLines(run: Run): string[] {
  const { lanes, length } = buildTimeline(run.events());
  const rows = lanes.map((lane) => {
    const spend = run.state.spend.filter(({ agent }) => agent === lane.agent);
    const bar = sampleCells(lane, length, BAR_CELLS).map((cell) => (cell ? CELLS[cell] : " "));
    return [authorText(lane.agent), bar.join(""), spend.length > 0 ? costText(spend) : ""];
  });
  const legend = Object.entries(CELLS).map(([activity, cell]) => `${cell} ${activity}`);
  return [out.paint("bold", `Timeline and cost, ${durationText(length)} (${legend.join(", ")})`), ...table(rows)];
}

function costLines(state: RunState): string[] {
  const row = (name: string, spend: Spend[]): string[] => [
    name,
    `${tokensText(spend)} tokens`,
    spend.some(({ cost_usd }) => cost_usd === null) ? "price unknown" : costText(spend),
  ];
  const models = [...new Set(state.spend.map(({ model }) => model))];
  const rows = [
    ...spendByRole(state).map(({ role, spend }) => row(role, spend)),
    ...models.map((model) =>
      row(
        model,
        state.spend.filter((line) => line.model === model),
      ),
    ),
  ];
  return [out.paint("bold", "Cost by role, and by model"), ...table(rows)];
}

async function show(run: Run, choice: ChoiceStatus | undefined): Promise<void> {
  const { state } = run;
  const proposal = await run.proposal();
  const screenshots = await run.saveScreenshots();
  out.say(oneLine(state.request, 400), "", ...summaryLines(state, proposal, out, { choice, screenshots }));
  if (isActive(state.status) && run.driver() === "nobody")
    out.say(out.paint("yellow", "It was interrupted. Resume to go on from the last step."));
  for (const { agent, text, options } of openAsks(state))
    out.say(plain(`${authorText(agent)} is waiting: ${text} ${options.join(" / ")}`));
  if (state.spend.length > 0) out.say("", ...timelineLines(run), "", ...costLines(state));
}

export function addShowCommands(program: Command): void {
  program
    .command("runs")
    .description("list this folder's runs")
    .option("--json", "one JSON object per line")
    .action(async ({ json }: { json?: boolean }) => {
      const runs = await (await openCurrentProject()).list();
      const rows = runs.map(({ id, status, cost_usd, request }) => [
        id,
        STATUS_WORDS[status],
        cost_usd === null ? "unknown" : dollarsText(cost_usd),
        oneLine(request, 60),
      ]);
      if (json)
        for (const { id, startedAt, needsUser, ...rest } of runs)
          printJson({ run: id, ...rest, needs_user: needsUser, started_at: startedAt });
      else out.say(...(rows.length > 0 ? table(rows) : ["This folder has no runs yet."]));
    });

  program
    .command("show")
    .description("show a run, with its timeline and cost")
    .argument(...RUN_ARGUMENT)
    .option("--json", "print its events as JSON lines, and the result last")
    .option("--markdown", "print a report that is fit for a pull request")
    .action(async (id: string | undefined, { json, markdown }: { json?: boolean; markdown?: boolean }) => {
      const run = await openCurrentRun(id);
      const [files, choice] = await Promise.all([run.files(), run.choice()]);
      if (json) for (const event of [...run.events(), resultOf(run.state, files, choice)]) printJson(event);
      else if (markdown) out.say(plain(renderReport(run.state, files, choice, await run.saveScreenshots())));
      else await show(run, choice);
    });
}
