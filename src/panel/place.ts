import { kept } from "./kept";

/** Whether the request box and the earlier runs are shown in place of the current run. */
export const atHome = kept("home", false);
/** Until the user picks a view, the panel shows the one that suits the run's stage. */
export const pickedView = kept<string | undefined>("view", undefined);
export const openAgent = kept<string | undefined>("agent", undefined);
export const openEntry = kept<string | undefined>("entry", undefined);

export function showAgent(id: string): void {
  pickedView.set("tasks");
  openAgent.set(id);
}

export function showEntry(key: string): void {
  pickedView.set("board");
  openEntry.set(key);
}
