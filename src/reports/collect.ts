import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { TestReport } from "../run/schema/verdicts";
import type { Exchange } from "../sandbox/shell";
import { truncateMiddle } from "../text/truncate";
import type { Copy } from "../workspace/workspace";
import { installHooks } from "./hooks";
import { readSpec, readTap } from "./node-test";
import { ADDED_LINE, readCargo, readGo, readMavenCompilation, readPytest } from "./printed";
import { toReport } from "./report";
import type { Selection } from "./selection";
import { readHookReports, readSurefireReports, SUREFIRE_REPORTS } from "./written";

const OUTPUT_READERS = [readTap, readSpec, readPytest, readGo, readCargo, readMavenCompilation];
const KEPT_AT_EACH_END = 2_000_000;
const SHOWN_CHARACTERS = 48_000;
const MAVEN_RAN_TESTS = /^\[(INFO|WARNING|ERROR)\] Tests run: \d+/m;

/** Reads the tests of one command. */
export interface ReportCollector {
  /** What the command must be run with. */
  options: { keptAtEachEnd: number; exchange: Exchange; addEnv(env: Record<string, string>): Record<string, string> };
  /** Gives its tests if they can be told apart, and its output at a length for people. */
  read(output: string): Promise<{ tests?: TestReport; output: string }>;
}

/** With `only`, the runners are told to leave out every other test. */
export async function prepareReport(copy: Copy, only?: Selection): Promise<ReportCollector> {
  const folder = join(copy.temp, `reports-${randomUUID()}`);
  return {
    options: {
      keptAtEachEnd: KEPT_AT_EACH_END,
      exchange: { paths: [folder], ignored: SUREFIRE_REPORTS },
      addEnv: await installHooks(folder, copy.folder, only),
    },
    async read(output) {
      const lines = output.split(/\r?\n/);
      const outcomes = [
        ...OUTPUT_READERS.flatMap((read) => read(lines)),
        ...(await readHookReports(folder)),
        ...(MAVEN_RAN_TESTS.test(output) ? await readSurefireReports(copy) : []),
      ];
      // Tests may be missing from output that was cut.
      const isWhole = output.length < 2 * KEPT_AT_EACH_END - SHOWN_CHARACTERS;
      const shown = lines
        .filter((line) => !ADDED_LINE.test(line))
        .join("\n")
        .replaceAll(`file://${copy.folder}/`, "")
        .replaceAll(`${copy.folder}/`, "");
      return {
        tests: isWhole ? toReport(outcomes, copy.folder, copy.root) : undefined,
        output: truncateMiddle(shown, SHOWN_CHARACTERS),
      };
    },
  };
}
