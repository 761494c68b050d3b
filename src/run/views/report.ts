import { explain } from "../schema/stops";
import type { CheckResult } from "../schema/verdicts";
import { failedBefore } from "../state/evidence";
import { checkResults, currentReview, sumSpend } from "../state/queries";
import type { RunState, Spend } from "../state/state";
import { type ChoiceStatus, describeStale } from "./choice-text";
import { listConcerns, listRequirements, shownTasks, spendByRole, whyUnverified } from "./outcome";
import { describeProof, getChoiceProof, LEVEL_WORDS } from "./proof-text";
import { describeOutcome, fenced, formatLocation } from "./verdict-text";
import { counted, dollarsText, STATUS_WORDS, tokensText } from "./wording";

const TITLE_CHARACTERS = 100;
const OUTPUT_LINES = 40;
const CODE_SPAN = /(`[^`]+`)/;

/** One line in which nothing but a code span is markup: no tag, link, image, heading or mention. */
function prose(text: string): string {
  const parts = text.trim().replace(/\s+/g, " ").split(CODE_SPAN);
  const escaped = parts.map((part, index) =>
    index % 2 ? part : part.replace(/[\\`*_[\]<>&~#]/g, "\\$&").replace(/(?<!\w)@[\w./-]*\w/g, "`$&` "),
  );
  return escaped.join("").replace(/` (?=[ .,;:]|$)/g, "`");
}

function code(text: string): string {
  const line = text.replace(/\s*[\r\n]\s*/g, " ");
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const mark = "`".repeat(longest + 1);
  return longest > 0 ? `${mark} ${line} ${mark}` : `${mark}${line}${mark}`;
}

const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [head, head.map(() => "---"), ...rows].map(line).join("\n") : "";
}

const paragraphs = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

const section = (title: string, body: string): string => body && `## ${title}\n\n${body}`;

function heading({ request }: RunState): string {
  const [first = ""] = request.trim().split("\n");
  const title = first.length > TITLE_CHARACTERS ? `${first.slice(0, TITLE_CHARACTERS)}…` : first;
  return `# ${prose(title)}`;
}

function requirements(state: RunState): string {
  return list(
    listRequirements(state).map(({ requirement, met, evidence }) => {
      const remark = met === undefined ? "not reviewed" : evidence;
      return `[${met ? "x" : " "}] ${prose(requirement)}${remark ? ` (${prose(remark)})` : ""}`;
    }),
  );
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
    const dollars = cost_usd === null ? "unknown" : dollarsText(cost_usd);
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

function work(state: RunState, files: string[], choice?: ChoiceStatus): string[] {
  const concerns = listConcerns(state).map(({ path, text }) => (path ? `${code(path)}: ` : "") + prose(text));
  const proof = getChoiceProof(state, choice);
  return [
    [`**${LEVEL_WORDS[proof.level]}.**`, ...describeProof(proof).map(prose)].join(" "),
    prose(state.plan?.summary ?? ""),
    section("Needs attention", list(concerns)),
    section("Requirements", requirements(state)),
    section("Assumptions", list(state.plan?.assumptions.map(prose) ?? [])),
    section("Tasks", tasks(state)),
    section("Checks", checks(state, choice)),
    section("Review", review(state)),
    section("Agents will remember, if you accept", list(state.remembered.map(prose))),
    section(`${counted(files.length, "file")} changed`, list(files.map(code))),
  ];
}

/** A run as Markdown, fit for a pull request. `files` are the paths that its proposal changes. */
export function renderReport(state: RunState, files: string[], choice?: ChoiceStatus): string {
  const { status, stop, settings, answer, id } = state;
  return `${paragraphs([
    heading(state),
    `**${STATUS_WORDS[status]}.** ${stop ? `${prose(explain(stop))} ` : ""}Crewboard run ${code(id)}.`,
    settings.replay !== undefined && "This run is a replay: the models' replies came from a recording.",
    ...(answer === undefined ? work(state, files, choice) : [fenced(answer, "markdown")]),
    section("Cost", cost(state)),
  ])}\n`;
}
