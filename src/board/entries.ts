import { LIMITS } from "../run/limits";
import { RESERVED_KEY } from "../run/schema/plan";
import { findEntry } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { quotedEntry } from "./quote";

/** Why an agent or the user may not write this entry now, if they may not. */
export function entryFault(state: RunState, key: string, expectedVersion: number | undefined): string | undefined {
  if (RESERVED_KEY.test(key))
    return `Only Crewboard posts under ${key.split("/")[0]}/. Use another namespace, such as notes/.`;
  const entry = findEntry(state, key);
  if (entry) {
    const version = entry.history.length;
    if (expectedVersion === version) return undefined;
    return `"${key}" is at version ${version}, so nothing was written. Take its present value into account, and write with expected_version ${version}.\n${quotedEntry(entry)}`;
  }
  if (expectedVersion) return `There is no entry "${key}". To create it, leave expected_version out.`;
  if (state.board.length >= LIMITS.boardEntries)
    return `The board is full, at ${LIMITS.boardEntries} entries. Replace one instead.`;
  return undefined;
}
