import type { Version } from "../run/schema/revision";
import { checkResults, findCheckRun } from "../run/state/queries";
import type { ChoiceStatus } from "../run/views/choice-text";
import type { Snapshot } from "../workspace/workspace";
import type { ProposalContext } from "./apply-context";
import { readBranchVersion } from "./branch/branch-version";
import { findFixFlags } from "./fixes";
import { readStatus } from "./status/status";
import { applyUndecided, buildChosenVersion } from "./versions";

/**
 * The files that the user's choice comes to, and whether the checks have run on them. They are the snapshot of the
 * user's folder with the undecided hunks added, or else a branch. With no snapshot, the proposal's own base stands in.
 */
export async function readChoice(
  context: ProposalContext,
  snapshot: Snapshot | undefined,
  branch?: string,
): Promise<{ version: Version; status: ChoiceStatus } | undefined> {
  const { objects, state } = context;
  const status = await readStatus(context);
  if (!status) return undefined;
  const { revision, fixes, takenFixes } = status;
  const own = await buildChosenVersion(objects, status);
  let version = own;
  if (snapshot && branch !== undefined) version = await readBranchVersion(context, snapshot, branch);
  else if (snapshot && snapshot.version.tree !== revision.base.tree)
    version = (await applyUndecided(objects, status, snapshot.version)).version;

  const differences = version.tree === own.tree ? [] : await objects.changes(own.commit, version.commit);
  const taken = fixes.filter(({ finding }) => takenFixes.includes(finding));
  const flags = await Promise.all(taken.map((fix) => findFixFlags(context, revision, fix)));
  return {
    version,
    status: {
      checks: checkResults(state, version.tree),
      rewritten: [...new Set(findCheckRun(state, version.tree)?.rewrites?.flatMap(({ files }) => files))],
      altered: own.tree !== revision.head.tree,
      differences: differences.map(({ path }) => path),
      flags: flags.flat(),
    },
  };
}
