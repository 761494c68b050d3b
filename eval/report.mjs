import { median } from "../scripts/median.mjs";
import { PARTS } from "./modelled-time.mjs";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;
const count = (results, holds) => results.filter(holds).length;
const isReady = ({ status }) => status === "ready";

const FIGURES = {
  requests: ["requests", (n) => n.toFixed(0)],
  tokens: ["tokens", (n) => `${(n / 1000).toFixed(0)}k`],
  cost_usd: ["cost", (n) => `$${n.toFixed(2)}`],
  seconds: ["wall time", (n) => `${n.toFixed(0)}s`],
  modelled_seconds: ["modelled time", (n) => `${n.toFixed(0)}s`],
};
const HEADINGS = Object.values(FIGURES).map(([heading]) => heading);

function groups(results, getKey) {
  return [...new Set(results.map(getKey))].map((key) => [key, results.filter((result) => getKey(result) === key)]);
}

function totals(results) {
  const total = (figure) => (results.some((r) => r[figure] === null) ? null : sum(results.map((r) => r[figure])));
  return Object.fromEntries(Object.keys(FIGURES).map((figure) => [figure, total(figure)]));
}

/** Each repeat counts as a case. */
function caseTotals(results) {
  return {
    cases: results.length,
    passed: count(results, ({ passed }) => passed),
    ready: count(results, isReady),
    false_ready: count(results, (result) => isReady(result) && !result.passed),
    false_proven: count(results, ({ proof, passed }) => proof === "proven" && !passed),
    ...totals(results),
  };
}

function reviewTotals(results) {
  return {
    faults: count(results, ({ faulty }) => faulty),
    found: count(results, ({ verdict }) => verdict === "found"),
    clean: count(results, ({ faulty }) => !faulty),
    false_alarms: count(results, ({ verdict }) => verdict === "false alarm"),
    ...totals(results),
  };
}

const inMode = (results, mode) => results.filter((result) => result.mode === mode);

/** The team over one agent, at the median of the cases that were run both ways. Null if there are none. */
function compare(results) {
  const pairs = groups(results, ({ name }) => name)
    .map(([, runs]) => [inMode(runs, "team"), inMode(runs, "solo")])
    .filter((pair) => pair.every((runs) => runs.length > 0));
  if (pairs.length === 0) return null;
  const average = (runs, figure) => mean(runs.map((run) => run[figure] ?? Number.NaN));
  const ratio = (figure) => median(pairs.map(([team, solo]) => average(team, figure) / average(solo, figure)));
  const passed = (side) => sum(pairs.map((pair) => mean(pair[side].map(({ tests }) => count(tests, (t) => t.passed)))));
  return {
    cases: pairs.length,
    time: ratio("modelled_seconds"),
    cost: ratio("cost_usd"),
    tests_passed: { team: passed(0), solo: passed(1) },
  };
}

const compareBySize = (results) => ({
  large: compare(results.filter(({ large }) => large)),
  small: compare(results.filter(({ large }) => !large)),
});

/** The figures at the top level are those of `mode`, over all its cases. */
export function summary(results, mode) {
  const own = inMode(results, mode);
  return {
    mode,
    ...caseTotals(own),
    kept_aside: caseTotals(own.filter(({ kept_aside }) => kept_aside)),
    solo: caseTotals(inMode(results, "solo")),
    team_over_solo: compareBySize(results),
    reviews: reviewTotals(inMode(results, "review")),
    results,
  };
}

/** The mean, and the range where repeats differ. */
function spread(numbers, format) {
  if (numbers.includes(null)) return "unknown";
  const [middle, low, high] = [mean(numbers), Math.min(...numbers), Math.max(...numbers)].map(format);
  return low === high ? middle : `${middle} (${low}–${high})`;
}

const figureCells = (results) =>
  Object.entries(FIGURES).map(([figure, [, format]]) =>
    spread(
      results.map((result) => result[figure]),
      format,
    ),
  );

function table(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const line = (cells) => `| ${cells.map((cell, column) => String(cell).padEnd(widths[column])).join(" | ")} |`;
  const [head, ...body] = rows;
  return [title, "", line(head), line(widths.map((width) => "-".repeat(width))), ...body.map(line)].join("\n");
}

function caseTable(title, results) {
  const outcomeCells = (runs) => {
    const { cases, passed, ready, false_ready } = caseTotals(runs);
    const tests = runs.flatMap((run) => run.tests);
    return [`${passed}/${cases}`, `${count(tests, (t) => t.passed)}/${tests.length}`, `${ready}/${cases}`, false_ready];
  };
  const tasks = (runs) =>
    spread(
      runs.map((run) => run.tasks),
      Math.round,
    );
  return table(title, [
    ["case", "passed", "hidden tests", "ready", "false ready", "tasks", ...HEADINGS],
    ...groups(results, ({ name }) => name).map(([name, runs]) => [
      name,
      ...outcomeCells(runs),
      tasks(runs),
      ...figureCells(runs),
    ]),
    ["in all", ...outcomeCells(results), sum(results.map((run) => run.tasks)), ...figureCells([totals(results)])],
  ]);
}

function reviewTable(title, results) {
  const { found, faults, false_alarms, clean } = reviewTotals(results);
  const verdicts = (runs) => runs.map(({ verdict }) => verdict).join(", ");
  return table(title, [
    ["change", "verdict", ...HEADINGS],
    ...groups(results, ({ name }) => name).map(([name, runs]) => [name, verdicts(runs), ...figureCells(runs)]),
    ["in all", `${found}/${faults} found, ${false_alarms}/${clean} false alarms`, ...figureCells([totals(results)])],
  ]);
}

function partsTable(results) {
  const cells = (runs) =>
    PARTS.map((part) =>
      spread(
        runs.map(({ modelled_parts }) => modelled_parts[part]),
        (n) => `${n.toFixed(0)}s`,
      ),
    );
  const rows = groups(results, ({ name, mode }) => `${name} (${mode})`).map(([key, runs]) => [key, ...cells(runs)]);
  return table("The parts of the modelled time", [["case", ...PARTS], ...rows.sort()]);
}

function describeComparison([size, compared]) {
  if (!compared) return [];
  const { cases, time, cost, tests_passed } = compared;
  const ratios = `time ${time.toFixed(2)}, cost ${Number.isNaN(cost) ? "unknown" : cost.toFixed(2)}`;
  const tests = `hidden tests passed ${tests_passed.team} against ${tests_passed.solo}`;
  return `Team over solo, at the median of ${cases} ${size} cases: ${ratios}; ${tests}`;
}

const TITLES = { team: "Team", solo: "Solo", review: "The reviewer's set" };

/** Markdown, which also reads well in a terminal. */
export function report(results) {
  if (results.length === 0) return "There are no results yet.";
  const tables = Object.entries(TITLES).flatMap(([mode, title]) =>
    groups(inMode(results, mode), ({ kept_aside }) => (kept_aside ? `${title}, kept aside from tuning` : title))
      .sort(([a], [b]) => a.length - b.length)
      .map((group) => (mode === "review" ? reviewTable : caseTable)(...group)),
  );
  const cases = results.filter(({ mode }) => mode !== "review");
  const parts = cases.length > 0 ? [partsTable(cases)] : [];
  const comparisons = Object.entries(compareBySize(cases)).flatMap(describeComparison);
  const failures = results.flatMap(({ mode, name, repeat, tests = [] }) =>
    tests.filter(({ passed }) => !passed).map((test) => `- ${name} (${mode}, run ${repeat}): ${test.name}`),
  );
  const failed = failures.length > 0 ? [["Hidden tests that failed:", ...failures].join("\n")] : [];
  return [...tables, ...parts, ...comparisons, ...failed].join("\n\n");
}
