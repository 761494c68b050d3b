// What Vitest's JSON report says of a test step.
import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { root } from "./programs.mjs";

const MESSAGE_LINES = 6;

/** The first failure only, since the editor's tests build on each other. */
function describeFailure({ assertionResults, message }) {
  const test = assertionResults.find(({ status }) => status === "failed");
  const text = test ? `${test.fullName}\n${test.failureMessages[0]}` : message;
  return text.split("\n").slice(0, MESSAGE_LINES).join("\n    ");
}

/** Each test file's path, time and failure. A Vitest that crashed has written no report. */
export function readTestFiles(report) {
  if (!existsSync(report)) return [];
  return JSON.parse(readFileSync(report, "utf8")).testResults.map((file) => ({
    path: relative(root, file.name).replaceAll("\\", "/"),
    ms: file.endTime - file.startTime,
    failure: file.status === "failed" ? describeFailure(file) : undefined,
  }));
}
