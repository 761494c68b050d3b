import { explain } from "../run/schema/stops";
import { checkResults, currentReview, failedBefore } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { listConcerns, listRequirements, shownTasks, whyUnverified } from "../run/views/outcome";
import { findingAsText, OUTCOME_WORDS } from "../run/views/verdict-text";
import { costText, counted, STATUS_WORDS } from "../run/views/wording";
import { indented, type Output, plain } from "./output";

const OUTPUT_LINES = 12;

function checkLines(state: RunState, to: Output): string[] {
  const why = whyUnverified(state);
  if (why) return [to.paint("yellow", why)];
  return (checkResults(state, state.head?.tree) ?? []).flatMap(({ command, outcome, output }, at) => {
    if (outcome === "passed") return [`${to.paint("green", "Check passed:")} ${plain(command)}`];
    const old = failedBefore(state, at) ? ", as it did before this run" : "";
    const tail = output.trimEnd().split("\n").slice(-OUTPUT_LINES).join("\n");
    return [
      `${to.paint("red", `Check ${OUTCOME_WORDS[outcome]}${old}:`)} ${plain(command)}`,
      ...(tail ? [indented(tail, "    ")] : []),
    ];
  });
}

function reviewLines(state: RunState, to: Output): string[] {
  const review = currentReview(state);
  if (!review) return [];
  const verdict = to.paint(
    review.approved ? "green" : "red",
    `Review: ${review.approved ? "approved" : "not approved"}, ${review.score}/10.`,
  );
  return [
    `${verdict} ${plain(review.summary)}`,
    ...listRequirements(state)
      .filter(({ met }) => met === false)
      .map(({ requirement }) => indented(`Not met: ${requirement}`)),
    ...review.findings.map((finding) => indented(findingAsText(finding) + (finding.fix ? " [has a fix]" : ""))),
  ];
}

/** How a run stands, for a person. */
export function summaryLines(state: RunState, files: readonly string[], to: Output): string[] {
  if (state.answer !== undefined) return [plain(state.answer)];
  const tasks = shownTasks(state).map(({ spec, status }) => `${spec.id} ${status}`);
  const cost = state.settings.replay ? "a replay of recorded replies" : costText(state.spend);
  const concerns = listConcerns(state).filter(({ task }) => !task || state.stop?.name !== "tasks_unfinished");
  return [
    to.paint("bold", `${STATUS_WORDS[state.status]} · ${counted(files.length, "file")} · ${cost} · run ${state.id}`),
    ...(tasks.length > 0 ? [plain(`Tasks: ${tasks.join(", ")}`)] : []),
    ...files.map((path) => indented(path)),
    ...(files.length > 0 ? checkLines(state, to) : []),
    ...reviewLines(state, to),
    ...state.remembered.map((note) => plain(`Agents will remember, if you accept: ${note}`)),
    ...concerns.map(({ path, text }) => to.paint("yellow", path ? `${path}: ${text}` : text)),
    ...(state.stop ? [to.paint("yellow", explain(state.stop))] : []),
  ];
}
