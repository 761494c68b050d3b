import { lstat, readdir, readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import type { Files } from "../workspace/workspace";
import type { TestOutcome } from "./report";

// Runners that leave their results in files.

/** Vitest writes Jest's format. */
const JestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() }),
      ),
    }),
  ),
});
const UnittestLine = z.object({ id: z.string(), status: z.enum(["passed", "failed", "skipped"]) });
const UNITTEST_UNLOADED = "unittest.loader._FailedTest.";

function readJest(json: string): TestOutcome[] {
  const { testResults = [] } = JestReport.safeParse(parse(json)).data ?? {};
  return testResults.flatMap(({ name, status: fileStatus, assertionResults }) => {
    const tests = assertionResults.map(({ ancestorTitles, title, status }): TestOutcome => {
      const id = [name, ...ancestorTitles, title].join(" > ");
      return { id, status: status === "passed" || status === "failed" ? status : "skipped" };
    });
    const failedOutsideTests = fileStatus === "failed" && !tests.some(({ status }) => status === "failed");
    return failedOutsideTests ? [...tests, { id: name, status: "unloaded" as const }] : tests;
  });
}

function readUnittest(jsonLines: string): TestOutcome[] {
  const outcomes = jsonLines.split("\n").flatMap((line) => UnittestLine.safeParse(parse(line)).data ?? []);
  return outcomes.map(({ id, status }) =>
    id.startsWith(UNITTEST_UNLOADED) ? { id: id.slice(UNITTEST_UNLOADED.length), status: "unloaded" } : { id, status },
  );
}

/** The command could write this folder, so a link in it is not followed. */
export async function readHookReports(folder: string): Promise<TestOutcome[]> {
  const stats = await lstat(folder).catch(() => undefined);
  if (!stats?.isDirectory()) return [];
  const outcomes: TestOutcome[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!entry.isFile() || !/\.jsonl?$/.test(entry.name) || (await lstat(path)).size > LIMITS.snapshotFileBytes)
      continue;
    const text = await readFile(path, "utf8");
    outcomes.push(entry.name.endsWith(".json") ? readJest(text) : readUnittest(text));
  }
  return outcomes.flat();
}

function readSurefireFile(xml: string): TestOutcome[] {
  const withoutOutput = xml.replace(/<!\[CDATA\[[\s\S]*?\]\]>/g, "");
  return withoutOutput
    .split("<testcase ")
    .slice(1)
    .map((testCase) => {
      const getAttribute = (name: string): string => new RegExp(`(?:^|\\s)${name}="([^"]*)"`).exec(testCase)?.[1] ?? "";
      const verdict = /<(failure|error)[\s>/]/.test(testCase) ? "failed" : "passed";
      const id = `${getAttribute("classname")}.${getAttribute("name")}`;
      return { id, status: /<skipped[\s>/]/.test(testCase) ? "skipped" : verdict };
    });
}

export const SUREFIRE_REPORTS = "**/target/surefire-reports/TEST-*.xml";

/** Maven's reports, from every module of a copy. */
export async function readSurefireReports(files: Files): Promise<TestOutcome[]> {
  const outcomes: TestOutcome[][] = [];
  for (const pom of await files.list({ glob: "pom.xml" })) {
    try {
      const reports = await files.list({
        path: posix.join(posix.dirname(pom), "target/surefire-reports"),
        glob: "TEST-*.xml",
      });
      for (const path of reports) outcomes.push(readSurefireFile(Buffer.from(await files.read(path)).toString()));
    } catch (error) {
      // This module has no tests.
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return outcomes.flat();
}
