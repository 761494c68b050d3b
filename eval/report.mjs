const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;
const count = (results, holds) => results.filter(holds).length;
const isReady = ({ status }) => status === "ready";

const FIGURES = {
  requests: ["requests", (n) => n.toFixed(0)],
  tokens: ["tokens", (n) => `${(n / 1000).toFixed(0)}k`],
  cost_usd: ["cost", (n) => `$${n.toFixed(2)}`],
  seconds: ["time", (n) => `${n.toFixed(0)}s`],
  longest_chain: ["chain", (n) => n.toFixed(0)],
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

/** The team's chain over the solo run's, on the features with three layers that were run both ways. */
function chainRatio(results) {
  const chain = (runs, mode) => mean(runs.filter((run) => run.mode === mode).map((run) => run.longest_chain));
  const pairs = groups(
    results.filter(({ three_layers }) => three_layers),
    ({ name }) => name,
  )
    .map(([, runs]) => [chain(runs, "team"), chain(runs, "solo")])
    .filter((pair) => pair.every((length) => length > 0));
  return pairs.length > 0 ? sum(pairs.map(([team]) => team)) / sum(pairs.map(([, solo]) => solo)) : null;
}

const inMode = (results, mode) => results.filter((result) => result.mode === mode);

/** The figures at the top level are those of `mode`, over all its cases. */
export function summary(results, mode) {
  const own = inMode(results, mode);
  return {
    mode,
    ...caseTotals(own),
    kept_aside: caseTotals(own.filter(({ kept_aside }) => kept_aside)),
    solo: caseTotals(inMode(results, "solo")),
    chain_ratio: chainRatio(results),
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

const TITLES = { team: "Team", solo: "Solo", review: "The reviewer's set" };

/** Markdown, which also reads well in a terminal. */
export function report(results) {
  if (results.length === 0) return "There are no results yet.";
  const tables = Object.entries(TITLES).flatMap(([mode, title]) =>
    groups(inMode(results, mode), ({ kept_aside }) => (kept_aside ? `${title}, kept aside from tuning` : title))
      .sort(([a], [b]) => a.length - b.length)
      .map((group) => (mode === "review" ? reviewTable : caseTable)(...group)),
  );
  const ratio = chainRatio(results);
  const chains = ratio === null ? [] : [`Longest chain, team over solo, with three layers: ${ratio.toFixed(2)}`];
  const failures = results.flatMap(({ mode, name, repeat, tests = [] }) =>
    tests.filter(({ passed }) => !passed).map((test) => `- ${name} (${mode}, run ${repeat}): ${test.name}`),
  );
  const failed = failures.length > 0 ? [["Hidden tests that failed:", ...failures].join("\n")] : [];
  return [...tables, ...chains, ...failed].join("\n\n");
}
