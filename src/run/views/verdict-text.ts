import type { CheckResult, Finding, Review, Rewrite } from "../schema/verdicts";

// Checks and reviews as Markdown, for the blackboard, for agents and for reports.

const OUTCOME_WORDS: Record<CheckResult["outcome"], string> = {
  passed: "passed",
  failed: "failed",
  not_started: "could not start",
};

export function describeOutcome({ outcome, skipped }: CheckResult): string {
  return skipped ? "was skipped" : OUTCOME_WORDS[outcome];
}

/** A code block that no run of backticks in the text can end. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export function checksAsText(results: readonly CheckResult[]): string {
  return fenced(results.map((result) => `${describeOutcome(result)}: ${result.command}`).join("\n"));
}

export function nameFiles(paths: readonly string[], most = 20): string {
  const more = paths.length > most ? ` and ${paths.length - most} more` : "";
  return paths.slice(0, most).join(", ") + more;
}

export function describeRewrites(rewrites: readonly Rewrite[]): string {
  return rewrites.map(({ command, files }) => `\`${command}\` changed ${nameFiles(files)}.`).join(" ");
}

export function formatLocation({ path, line }: { path?: string; line?: number }): string {
  return [path, line].filter(Boolean).join(":");
}

export function findingAsText(finding: Finding): string {
  return `${formatLocation(finding)} (${finding.severity}): ${finding.message}`.trimStart();
}

export function reviewAsText({ approved, score, summary, findings }: Review): string {
  const list = findings.map((finding) => `- ${findingAsText(finding)}`).join("\n");
  return `${approved ? "Approved" : "Not approved"}, ${score}/10. ${summary}\n\n${list}`.trim();
}
