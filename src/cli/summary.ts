import type { Proposal } from "../engine/index";
import { explain } from "../run/schema/stops";
import type { CheckResult } from "../run/schema/verdicts";
import { failedBefore } from "../run/state/evidence";
import { checkResults, currentReview, isCritique, isPlannerAlone } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { type ChoiceStatus, describeRewritten, describeStale } from "../run/views/choice-text";
import { listConcerns, shownTasks, whyUnverified } from "../run/views/outcome";
import { describeFailures } from "../run/views/proof-text";
import { describeOutcome, findingAsText } from "../run/views/verdict-text";
import { costText, counted, hasReplayEstimate, STATUS_WORDS } from "../run/views/wording";
import { indented, type Output, plain } from "./output";
import { proofLines } from "./proof-lines";

const OUTPUT_LINES = 12;

function checkLines(state: RunState, to: Output, choice?: ChoiceStatus): string[] {
  const why = choice?.checks?.length ? undefined : whyUnverified(state);
  if (why) return [to.paint("yellow", why)];
  const stale = choice && describeStale(choice);
  if (stale) return [to.paint("yellow", `${stale} Run them with \`crewboard check\`.`)];
  const lines = resultLines(state, choice?.checks ?? checkResults(state, state.head?.tree) ?? [], to);
  // What the checks changed in the proposal itself is among its concerns.
  const rewritten = choice && (choice.altered || choice.differences.length > 0) && describeRewritten(choice);
  return rewritten ? [...lines, to.paint("yellow", rewritten)] : lines;
}

export function resultLines(state: RunState, results: CheckResult[], to: Output): string[] {
  const before = checkResults(state, state.base?.tree);
  return results.flatMap((result, at) => {
    const { command, outcome, output } = result;
    const failures = describeFailures(result, before?.[at]).map((sentence) => indented(sentence));
    if (outcome === "passed")
      return [`${to.paint("green", `Check ${describeOutcome(result)}:`)} ${plain(command)}`, ...failures];
    const old = failedBefore(state, at) ? ", as it did before this run" : "";
    const tail = output.trimEnd().split("\n").slice(-OUTPUT_LINES).join("\n");
    return [
      `${to.paint("red", `Check ${describeOutcome(result)}${old}:`)} ${plain(command)}`,
      ...failures,
      ...(tail ? [indented(tail, "    ")] : []),
    ];
  });
}

function markFix(proposal: Proposal | undefined, index: number): string {
  if (proposal?.fixes.some(({ finding }) => finding === index)) return " [has a fix]";
  const isProtected = proposal?.protectedFixes.some(({ finding }) => finding === index);
  return isProtected ? " [its fix is not offered: the file is protected]" : "";
}

function reviewLines(state: RunState, proposal: Proposal | undefined, to: Output): string[] {
  const review = currentReview(state);
  if (!review) return [];
  const verdict = to.paint(
    review.approved ? "green" : "red",
    `Review: ${review.approved ? "approved" : "not approved"}, ${review.score}/10.`,
  );
  return [
    `${verdict} ${plain(review.summary)}`,
    ...review.requirements.filter(({ met }) => !met).map(({ requirement }) => indented(`Not met: ${requirement}`)),
    ...review.findings.map((finding, index) => indented(findingAsText(finding) + markFix(proposal, index))),
  ];
}

/** A line for each file, as the editor lists them: a renamed one counts once. */
function describeFiles(proposal: Proposal | undefined): string[] {
  return (proposal?.files ?? []).map(({ path, from, hunks }) => {
    const states = new Set(hunks.map(({ state }) => state));
    const verdicts = ["accepted", "rejected"] as const;
    const decided = verdicts
      .filter((state) => states.has(state))
      .map((state) => (states.size > 1 ? `partly ${state}` : state));
    const facts = [...(from ? [`from ${from}`] : []), ...decided];
    return facts.length > 0 ? `${path} (${facts.join(", ")})` : path;
  });
}

function describeStatus({ status }: RunState, choice?: ChoiceStatus): string {
  if (status !== "ready" || !choice) return STATUS_WORDS[status];
  if (!choice.checks) return "Checks are stale";
  return choice.checks.every(({ outcome }) => outcome === "passed") ? STATUS_WORDS[status] : "Checks failed";
}

function describeCost({ settings, spend }: RunState): string {
  if (!settings.replay) return costText(spend);
  const estimate = hasReplayEstimate(spend) ? `, estimated at ${costText(spend)} if live` : "";
  return `a replay of recorded replies${estimate}`;
}

/** How a run stands, for a person. With `choice`, the checks are those of what the user has chosen. */
export function summaryLines(
  state: RunState,
  proposal: Proposal | undefined,
  to: Output,
  { choice, screenshots }: { choice?: ChoiceStatus; screenshots?: string } = {},
): string[] {
  if (state.answer !== undefined) return [plain(state.answer)];
  const files = describeFiles(proposal);
  const tasks = (isPlannerAlone(state) ? [] : shownTasks(state)).map(({ spec, status }) => `${spec.id} ${status}`);
  const cost = describeCost(state);
  const size = isCritique(state) ? [] : [counted(files.length, "file")];
  const concerns = listConcerns(state).filter(({ task }) => !task || state.stop?.name !== "tasks_unfinished");
  return [
    to.paint("bold", [describeStatus(state, choice), ...size, cost, `run ${state.id}`].join(" · ")),
    ...(files.length > 0 ? proofLines(state, to, choice, screenshots) : []),
    ...(tasks.length > 0 ? [plain(`Tasks: ${tasks.join(", ")}`)] : []),
    ...files.map((path) => indented(path)),
    ...(files.length > 0 ? checkLines(state, to, choice) : []),
    ...reviewLines(state, proposal, to),
    ...state.remembered.map((note) => plain(`Agents will remember, if you accept: ${note}`)),
    ...concerns.map(({ path, text }) => to.paint("yellow", path ? `${path}: ${text}` : text)),
    ...(choice?.flags ?? []).map(({ path, message }) => to.paint("yellow", `${path}: ${message}`)),
    ...(state.stop ? [to.paint("yellow", explain(state.stop))] : []),
  ];
}
