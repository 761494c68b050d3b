import { findAgent } from "../../run/state/queries";
import { truncateMiddle } from "../../text/truncate";
import type { Change, DroppedFile } from "../../workspace/workspace";
import type { Worker } from "./worker";

const LIST_CHARACTERS = 4_000;

/** What the agent changed and no commit can carry, apart from the changes outside its scope. */
export function listDropped({ task, copy, journal }: Worker, captured: readonly Change[]): Promise<DroppedFile[]> {
  return copy.listDropped(captured, findAgent(journal.state, task.spec.id)?.touched ?? []);
}

/** As in "a.log, b.log (ignored by git); c.js (outside its scope)". */
export function describeDropped(dropped: readonly DroppedFile[]): string {
  const groups = [...new Set(dropped.map(({ reason }) => reason))].map((reason) => {
    const paths = dropped.filter((file) => file.reason === reason).map(({ path }) => path);
    return `${truncateMiddle(paths.join(", "), LIST_CHARACTERS)} (${reason})`;
  });
  return groups.join("; ");
}

/** For the user and the reviewer. Empty if nothing is left out. */
export function describeLeftOut(task: string, dropped: readonly DroppedFile[], strays: readonly Change[]): string {
  const all = [...dropped, ...strays.map(({ path }) => ({ path, reason: "outside its scope" }))];
  return all.length > 0 ? `Left out of the work of ${task}: ${describeDropped(all)}.` : "";
}
