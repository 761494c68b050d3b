import { hasFailed, type ProbeReport, type ProbeResult } from "../run/schema/probes";
import { compareProbes, findProbeRun } from "../run/state/probes";
import type { RunState } from "../run/state/state";
import { describeProbe, describeResponse } from "../run/views/probe-text";
import { fenced } from "../run/views/verdict-text";
import { escapeTags } from "../text/marks";
import { bullets } from "./handoff";

// Probes and their results, for agents.

export function probesAsText({ probing: { app, probes } }: RunState): string {
  if (!app || probes.length === 0) return "";
  const lines = probes.map(({ name, steps, width, seed }) => JSON.stringify({ name, seed, width, steps }));
  const port = app.port === undefined ? "$PORT is a free port" : `It listens on port ${app.port}`;
  const start = `The app starts with \`${app.start}\`. ${port}, and $DATA_DIR is an empty folder.`;
  return escapeTags(`${start}\n${fenced(lines.join("\n"), "json")}`);
}

function observationsAsText({ responses, errors }: ProbeResult): string {
  const lines = [...responses.map(describeResponse), ...errors.map((error) => `In the browser: ${error}`)];
  return lines.length > 0 ? `\n${fenced(lines.join("\n"))}` : "";
}

export function probeReportAsText({ results, app_output }: ProbeReport): string {
  const lines = results.map((result) => {
    if (result.outcome === "passed") return `${result.name}: passed.`;
    const verdict = hasFailed(result) ? "FAILED" : "not run";
    return `${result.name}: ${verdict}. ${result.reason}${observationsAsText(result)}`;
  });
  const printed = results.some(hasFailed) && app_output.trim() ? `\nThe app printed:\n${fenced(app_output)}` : "";
  return escapeTags(bullets(lines) + printed);
}

/** Each probe's verdict, with what it met on the head. */
export function probeEvidenceAsText(state: RunState): string {
  const lines = compareProbes(state).map((comparison) => {
    const { probe, after } = comparison;
    return `${probe.name}: ${describeProbe(comparison)}${after ? observationsAsText(after) : ""}`;
  });
  const seeded =
    findProbeRun(state, state.head?.tree)?.data && "The new code started on data that the old code had written.";
  return escapeTags([bullets(lines), seeded].filter(Boolean).join("\n"));
}
