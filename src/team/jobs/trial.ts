import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isTestFile, type Selection, selectTests } from "../../reports/selection";
import type { Version } from "../../run/schema/revision";
import type { CheckResult } from "../../run/schema/verdicts";
import { listTestedChecks } from "../../run/state/evidence";
import { listChecks } from "../../run/state/queries";
import { startStopwatch } from "../../run/stopwatch";
import type { Change, Objects } from "../../workspace/workspace";
import type { CommandContext, JobContext } from "../context";
import { type CheckCopy, createEngineWaiter, withSetUpCopy } from "./run-checks";

const BUILDS = /\b(build|compile|generate|codegen)\b/;
/** As a compiler prints it: `file:12:3` or `file(12,3)`. */
const PLACE_OF_ERROR = /^([^:(]+)[:(]\d+[:,]\d+/;

async function selectChangedTests(objects: Objects, changes: readonly Change[]): Promise<Selection | undefined> {
  const files = changes.flatMap(({ path, after }) => (after ? [{ path, blob: after.blob }] : []));
  const contents = await objects.readBlobs(files.map(({ blob }) => blob));
  return selectTests(files.map(({ path }, at) => ({ path, text: Buffer.from(contents[at] ?? []).toString() })));
}

/** In a check such as `tsc && vitest`, a test file that does not compile stops the command before any test runs. */
function withUncompiledFiles(result: CheckResult, changes: readonly Change[]): CheckResult {
  if (result.outcome !== "failed" || result.tests) return result;
  const blamed = result.output.split(/\s+/).flatMap((word) => PLACE_OF_ERROR.exec(word)?.[1] ?? []);
  // A compiler that runs in a package names files from there.
  const endings = blamed.map((name) => `/${posix.normalize(name.replaceAll("\\", "/"))}`);
  const paths = changes.map(({ path }) => path);
  return { ...result, uncompiled: paths.filter((path) => endings.some((ending) => `/${path}`.endsWith(ending))) };
}

/** A check that builds runs too, or the tests after it would fail for lack of its output and pass for proof. */
async function runTests(
  { run }: CheckCopy,
  checks: readonly string[],
  tested: readonly string[],
  only: Selection | undefined,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const last = checks.findLastIndex((command) => tested.includes(command));
  for (const command of checks.slice(0, last + 1)) {
    if (tested.includes(command)) results.push(await run(command, "check", { only }));
    else if (BUILDS.test(command)) await run(command, "check");
  }
  return results;
}

/** Runs the head's changed tests on the code as it was. One that fails there and passes on the head is proof. */
export async function tryTestsOnBase(context: CommandContext, head: Version, { signal }: JobContext): Promise<void> {
  const { journal, workspace } = context;
  const { objects } = workspace;
  const { state } = journal;
  const { base } = state;
  if (!base) return;
  const elapsed = startStopwatch();
  const commands = listTestedChecks(state);
  const trial = { type: "tests_tried", base: base.tree, head: head.tree, commands } as const;
  const changes = (await objects.changes(base.commit, head.commit)).filter(({ path }) => isTestFile(path));
  if (!changes.some(({ after }) => after)) {
    journal.record({ ...trial, results: [], ms: elapsed() });
    return;
  }

  const tried = await objects.commit(base.commit, new Map(changes.map(({ path, after }) => [path, after])));
  const earlier = state.trials.find((one) => one.tried === tried.tree && isDeepStrictEqual(one.commands, commands));
  let results = earlier?.results;
  if (!results?.length) {
    const only = await selectChangedTests(objects, changes);
    const waiter = createEngineWaiter(context, signal);
    const ran = await withSetUpCopy(context, tried.commit, waiter, (copy) =>
      runTests(copy, listChecks(state), commands, only),
    );
    results = ran?.map((result) => withUncompiledFiles(result, changes));
  }
  journal.record({ ...trial, tried: tried.tree, results: results ?? [], ms: elapsed() });
}
