import type { RunState } from "../../run/state/state";
import { persisted } from "./persisted";
import { store } from "./store";

/** Whether the list of conversations is shown in place of the current one. */
export const showsList = persisted("list", false, "always");
/** Unset for the conversation itself. */
export const pickedView = persisted<string | undefined>("view", undefined);
export const openAgent = persisted<string | undefined>("agent", undefined);
export const openEntry = persisted<string | undefined>("entry", undefined);

export function getShownRun(): RunState | undefined {
  return showsList.get() ? undefined : store.state;
}

export function showAgent(id: string): void {
  pickedView.set("tasks");
  openAgent.set(id);
}

export function showEntry(key: string): void {
  pickedView.set("board");
  openEntry.set(key);
}
