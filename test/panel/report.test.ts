import { Lexer, marked } from "marked";
import { expect, test } from "vitest";
import { renderReport } from "../../src/run/views/report";
import { madeUpRun, spec } from "./made-up-run";

function finished({
  words = "Tags work.",
  checks = ["npm test"],
  cost = 0.25 as number | null,
  outcome = "passed",
} = {}) {
  const run = madeUpRun(`Add tags ${words}\nand more`);
  run.propose({ summary: words, requirements: [words, "Notes can be filtered."], tasks: [spec("api")], checks });
  run.approve();
  run.start("api");
  run.call("api", { cost });
  run.merge("api", words);
  const results = checks.map((command) => ({
    command,
    outcome,
    exit: 0,
    output: "```\n1 failing",
    ms: 1,
    blocked_hosts: [],
  }));
  for (const tree of ["tree-base", "tree-api"]) run.emit({ type: "checks_ran", tree, results });
  const findings = [{ path: "api/`a`.js", line: 3, severity: "suggestion", message: words }];
  const requirements = [{ requirement: words, met: true }];
  run.emit({
    type: "review_submitted",
    tree: "tree-api",
    review: { approved: true, score: 9, summary: words, findings, requirements },
  });
  run.emit({ type: "status_changed", status: "ready" });
  return run;
}

test.each([
  [
    "the verdicts",
    {},
    [
      "- [x] Tags work.\n  - No evidence.",
      "- [ ] Notes can be filtered.\n  - Not reviewed.",
      "`npm test` passed",
      "9/10",
    ],
  ],
  ["the tasks, files and cost", {}, ["| Build api | backend | done | Tags work. |", "- `api/a.js`", "| 5k | $0.25 |"]],
  ["that nothing verified it", { checks: [] }, ["Not verified"]],
  ["an unknown price", { cost: null }, ["| 5k | unknown |"]],
  ["an old failure", { outcome: "failed" }, ["failed, as it did before this change", "````\n```\n1 failing\n````"]],
])("the report tells %s", (_, options, wanted) => {
  const report = renderReport(finished(options).state, ["api/a.js"]);
  for (const text of wanted) expect(report).toContain(text);
});

test("a rejected hunk qualifies the checks", () => {
  const run = finished();
  const choice = { altered: true, differences: [], flags: [] };
  expect(renderReport(run.state, [], choice)).toContain("for the whole proposal");
});

test.each([
  "<img src=x> ![a](x) [b](y)",
  "a | b\n\n# Heading\n```",
  "`` ` `<b>` \\`<i>\\` @team`<u>`",
  "ping @team and `@x`@y",
])("a model's %j stays text in the report", (words) => {
  const kinds = (report: string) => {
    const found: string[] = [];
    void marked.walkTokens(Lexer.lex(report), (token) => {
      if (!["text", "escape", "codespan", "space"].includes(token.type)) found.push(token.type);
      if (token.type === "text" && !token.tokens && /(?<!\w)@\w/.test(token.text)) found.push("mention");
    });
    return found;
  };
  expect(kinds(renderReport(finished({ words }).state, ["a.js"]))).toEqual(
    kinds(renderReport(finished().state, ["a.js"])),
  );
});
