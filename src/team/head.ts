import { setTimeout as sleep } from "node:timers/promises";
import { carryOver } from "../proposal/versions";
import { notice } from "../run/ledger";
import { allTasks, currentValue } from "../run/queries";
import type { StoredFile, Version } from "../run/revision";
import type { RunState } from "../run/state";
import type { Crew, Shift } from "./crew";
import { contractFileVersions, contractsAreInHead } from "./dispatch";

// The ways in which the head moves, other than by a task's merge.

/** A snapshot keeps this thread busy, so the planner's first request gets this long to leave before it. */
const HEAD_START_MS = 50;

export function headOf({ head }: RunState): Version {
  if (!head) throw new Error("The run has no snapshot yet.");
  return head;
}

export async function takeSnapshot({ ledger, workspace, earlier }: Crew, { signal }: Shift): Promise<void> {
  const { state } = ledger;
  if (state.planStage === "drafting") await sleep(HEAD_START_MS, undefined, { signal });
  const { version: base, withheld, oversized } = await workspace.snapshot(signal);
  const source = state.head ? state : earlier;
  // With the old head as its parent, the new one can still be merged with work that began on the old.
  const carried = source && (await carryOver(workspace.objects, source, base, state.head && [state.head.commit]));
  ledger.record({ type: "snapshot_taken", base, withheld, oversized, ...(carried ?? { head: base, dropped: [] }) });
}

/** Call within `withHead`. Afterwards the head holds each contract's file as the board has it. */
export async function writeContracts({ ledger, workspace: { objects } }: Crew): Promise<void> {
  const { state } = ledger;
  while (!contractsAreInHead(state)) {
    const versions = contractFileVersions(state);
    const written = (key: string, version: number): boolean =>
      state.contractsInHead.some((held) => held.key === key && held.version === version);
    const due = state.board.filter(({ key, path, history }) => path !== undefined && !written(key, history.length));
    const blobs = await objects.writeBlobs(due.map((entry) => Buffer.from(currentValue(entry))));
    const files = new Map(
      due.map(({ path = "" }, at): [string, StoredFile] => [path, { blob: blobs[at] ?? "", mode: "100644" }]),
    );
    ledger.record({ type: "contracts_written", head: await objects.commit(headOf(state).commit, files), versions });
  }
}

/** Call within `withHead`. Brings in the contracts, and the partial work that the user has asked for. */
export async function updateHead(crew: Crew): Promise<void> {
  const { ledger, workspace } = crew;
  await writeContracts(crew);
  for (const { spec, partial } of allTasks(ledger.state)) {
    if (partial?.fate !== "wanted") continue;
    const { version, conflicts } = await workspace.objects.merge(headOf(ledger.state).commit, partial.commit);
    if (conflicts.length === 0) ledger.record({ type: "partial_taken", task: spec.id, head: version });
    else {
      ledger.record({ type: "partial_kept", task: spec.id, commit: partial.commit, files: partial.files });
      notice(ledger, `The partial work of ${spec.id} no longer fits ${conflicts.join(", ")}. Retry the task instead.`);
    }
  }
}
