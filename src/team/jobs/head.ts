import { notice } from "../../run/journal";
import type { StoredFile, Version } from "../../run/schema/revision";
import { allTasks, currentValue } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { RunContext } from "../context";
import { contractFileVersions, contractsAreInHead } from "../scheduler/tasks";

// The ways in which the head moves, other than by a snapshot or a task's merge.

export function getHead({ head }: RunState): Version {
  if (!head) throw new Error("The run has no snapshot yet.");
  return head;
}

/** Call within `withHead`. Afterwards the head holds each contract's file as the board has it. */
export async function writeContracts({ journal, workspace: { objects } }: RunContext): Promise<void> {
  const { state } = journal;
  while (!contractsAreInHead(state)) {
    const versions = contractFileVersions(state);
    const written = (key: string, version: number): boolean =>
      state.contractsInHead.some((held) => held.key === key && held.version === version);
    const due = state.board.filter(({ key, path, history }) => path !== undefined && !written(key, history.length));
    const blobs = await objects.writeBlobs(due.map((entry) => Buffer.from(currentValue(entry))));
    const files = new Map(
      due.map(({ path = "" }, at): [string, StoredFile] => [path, { blob: blobs[at] ?? "", mode: "100644" }]),
    );
    journal.record({ type: "contracts_written", head: await objects.commit(getHead(state).commit, files), versions });
  }
}

/** Call within `withHead`. Brings in the contracts, and the partial work that the user has asked for. */
export async function updateHead(context: RunContext): Promise<void> {
  const { journal, workspace } = context;
  await writeContracts(context);
  for (const { spec, partial } of allTasks(journal.state)) {
    if (partial?.status !== "wanted") continue;
    const { version, conflicts } = await workspace.objects.merge(getHead(journal.state).commit, partial.commit);
    if (conflicts.length === 0) journal.record({ type: "partial_taken", task: spec.id, head: version });
    else {
      journal.record({ type: "partial_kept", task: spec.id, commit: partial.commit, files: partial.files });
      notice(journal, `The partial work of ${spec.id} no longer fits ${conflicts.join(", ")}. Retry the task instead.`);
    }
  }
}
