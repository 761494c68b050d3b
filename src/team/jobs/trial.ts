import type { Version } from "../../run/schema/revision";
import { checkResults } from "../../run/state/queries";
import type { CommandContext, JobContext } from "../context";
import { createEngineWaiter, runQuietly } from "./run-checks";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|__mocks__|testdata|e2e)\//i;
const TEST_NAME = /(^|\/)(test[_-][^/]*|tests?\.\w+|conftest\.py|[^/]*[._-](test|spec)s?\.\w+)$/i;

function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

/** Runs the head's tests on the code as it was. One that fails there and passes on the head is proof. */
export async function tryTestsOnBase(context: CommandContext, head: Version, { signal }: JobContext): Promise<void> {
  const { journal, workspace } = context;
  const { state } = journal;
  const { base } = state;
  if (!base) return;
  const changes = await workspace.objects.changes(base.commit, head.commit);
  const testFiles = new Map(changes.filter(({ path }) => isTestFile(path)).map(({ path, after }) => [path, after]));
  const commands = (checkResults(state, head.tree) ?? []).filter(({ tests }) => tests).map(({ command }) => command);
  const tried = testFiles.size > 0 ? await workspace.objects.commit(base.commit, testFiles) : undefined;
  const results = tried ? await runQuietly(context, tried.commit, commands, createEngineWaiter(context, signal)) : [];
  journal.record({ type: "tests_tried", base: base.tree, head: head.tree, results });
}
