import type { TestReport } from "../run/schema/verdicts";

export interface TestOutcome {
  id: string;
  status: keyof TestReport;
}

/** Finds one runner's tests in a command's output. None if that runner did not run. */
export type OutputReader = (lines: readonly string[]) => TestOutcome[];

const MOST_TESTS = 50_000;
const ID_CHARACTERS = 300;

/** `folders` are those of the copy, which differ from one run to the next and so are no part of an id. */
export function toReport(outcomes: readonly TestOutcome[], ...folders: string[]): TestReport | undefined {
  if (outcomes.length === 0 || outcomes.length > MOST_TESTS) return undefined;
  const report: TestReport = { passed: [], failed: [], skipped: [], unloaded: [] };
  for (const { id, status } of outcomes) {
    let relative = id;
    for (const folder of folders) relative = relative.replaceAll(`${folder}/`, "").replaceAll(`${folder}\\`, "");
    report[status].push(relative.slice(0, ID_CHARACTERS));
  }
  return report;
}
