import { explain } from "../schema/stops";
import type { CheckResult } from "../schema/verdicts";
import { failedBefore } from "../state/evidence";
import { checkResults, currentReview, sumSpend } from "../state/queries";
import type { RunState, Spend } from "../state/state";
import { type ChoiceStatus, describeStale } from "./choice-text";
import { code, list, paragraphs, prose, section, table } from "./markdown";
import { listConcerns, shownTasks, spendByRole, whyUnverified } from "./outcome";
import { renderProof } from "./report-proof";
import { describeOutcome, fenced, formatLocation } from "./verdict-text";
import { costText, counted, hasReplayEstimate, REPLAY_ESTIMATE, STATUS_WORDS, tokensText } from "./wording";

const TITLE_CHARACTERS = 100;
const OUTPUT_LINES = 40;

function heading({ request }: RunState): string {
  const [first = ""] = request.trim().split("\n");
  const title = first.length > TITLE_CHARACTERS ? `${first.slice(0, TITLE_CHARACTERS)}…` : first;
  return `# ${prose(title)}`;
}

function tasks(state: RunState): string {
  return table(
    ["Task", "Role", "State", "Summary"],
    shownTasks(state).map(({ spec, status, summary }) => [spec.title, spec.role, status, summary ?? ""].map(prose)),
  );
}

function failureOutput({ command, outcome, output }: CheckResult): string {
  if (outcome === "passed" || !output.trim()) return "";
  return `Output of ${code(command)}:\n\n${fenced(output.trimEnd().split("\n").slice(-OUTPUT_LINES).join("\n"))}`;
}

function checks(state: RunState, choice?: ChoiceStatus): string {
  const stale = choice && describeStale(choice);
  const results = choice?.checks ?? checkResults(state, state.head?.tree) ?? [];
  const lines = results.map((result, index) => {
    const { command, outcome } = result;
    const old = outcome !== "passed" && failedBefore(state, index);
    return `${code(command)} ${describeOutcome(result)}${old ? ", as it did before this change" : ""}`;
  });
  return (
    (choice?.checks?.length ? undefined : whyUnverified(state)) ??
    paragraphs([
      list(lines),
      stale && `${prose(stale)} These results are for the whole proposal, as it was made.`,
      ...results.map(failureOutput),
    ])
  );
}

function review(state: RunState): string {
  const current = currentReview(state);
  if (!current) return "Not reviewed.";
  const { approved, score, summary, findings } = current;
  return paragraphs([
    `${approved ? "Approved" : "Not approved"} by the reviewing agent, ${score}/10. ${prose(summary)}`,
    list(
      findings.map((finding) => `${code(formatLocation(finding))} (${finding.severity}): ${prose(finding.message)}`),
    ),
  ]);
}

function cost(state: RunState): string {
  const row = (name: string, models: string[], spend: Spend[]): string[] => {
    const { cost_usd } = sumSpend(spend);
    const dollars = cost_usd === null ? "unknown" : costText(spend);
    return [name, [...new Set(models)].join(", "), tokensText(spend), dollars].map(prose);
  };
  const rows = spendByRole(state).map(({ role, spend }) =>
    row(
      role,
      spend.map(({ model }) => model),
      spend,
    ),
  );
  return rows.length > 0 ? table(["Role", "Model", "Tokens", "Cost"], [...rows, row("Total", [], state.spend)]) : "";
}

function work(state: RunState, files: string[], choice?: ChoiceStatus, screenshots?: string): string[] {
  const concerns = listConcerns(state).map(({ path, text }) => (path ? `${code(path)}: ` : "") + prose(text));
  return [
    renderProof(state, choice, screenshots),
    section("Needs attention", list(concerns)),
    section("Assumptions", list(state.plan?.assumptions.map(prose) ?? [])),
    section("Tasks", tasks(state)),
    section("Checks", checks(state, choice)),
    section("Review", review(state)),
    section("Agents will remember, if you accept", list(state.remembered.map(prose))),
    section(`${counted(files.length, "file")} changed`, list(files.map(code))),
  ];
}

/**
 * A run as Markdown, fit for a pull request. `files` are the paths that its proposal changes, and `screenshots` is
 * the folder in which those were saved.
 */
export function renderReport(state: RunState, files: string[], choice?: ChoiceStatus, screenshots?: string): string {
  const { status, stop, settings, answer, id } = state;
  return `${paragraphs([
    heading(state),
    `**${STATUS_WORDS[status]}.** ${stop ? `${prose(explain(stop))} ` : ""}Crewboard run ${code(id)}.`,
    settings.replay !== undefined && "This run is a replay: the models' replies came from a recording.",
    ...(answer === undefined ? work(state, files, choice, screenshots) : [fenced(answer, "markdown")]),
    section("Cost", paragraphs([hasReplayEstimate(state.spend) && REPLAY_ESTIMATE, cost(state)])),
  ])}\n`;
}
