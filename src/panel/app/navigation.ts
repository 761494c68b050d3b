import { persisted } from "./persisted";

/** Whether the request box and the earlier runs are shown in place of the current run. */
export const atHome = persisted("home", false);
/** Until the user picks a view, the panel shows the one that suits the run's stage. */
export const pickedView = persisted<string | undefined>("view", undefined);
export const openAgent = persisted<string | undefined>("agent", undefined);
export const openEntry = persisted<string | undefined>("entry", undefined);

export function showAgent(id: string): void {
  pickedView.set("tasks");
  openAgent.set(id);
}

export function showEntry(key: string): void {
  pickedView.set("board");
  openEntry.set(key);
}
