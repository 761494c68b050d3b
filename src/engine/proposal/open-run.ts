import type { RunJournal } from "../../run/journal";
import type { Settings, SettingsInput } from "../../run/schema/settings";
import type { Workspace } from "../../workspace/workspace";
import type { RunRecord } from "../runs/record";
import type { ProjectContext } from "../setup/project-context";

/** What the proposal's actions need of an open run. */
export interface OpenRun {
  project: ProjectContext;
  record: RunRecord;
  workspace: Workspace;
  /** Does the work as the journal's only writer. Refused while the run is driven. */
  hold<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result>;
  /** Like `hold`, for work that runs commands, may ask the user, and can be stopped. */
  holdWhileWorking<Result>(work: (journal: RunJournal, stopped: AbortSignal) => Promise<Result>): Promise<Result>;
  /** The run's settings with the given ones laid over them. */
  resolveSettings(given?: SettingsInput): Settings;
}
