import type { RunJournal } from "../run/journal";
import type { ProjectConfig } from "../run/schema/config";
import type { Consents } from "../store/consents";
import type { Workspace } from "../workspace/workspace";
import type { CommandRunner } from "./policy/command-runner";

/** What it takes to run commands for a run. */
export interface CommandContext {
  journal: RunJournal;
  workspace: Workspace;
  config: ProjectConfig;
  consents: Consents;
  runner: CommandRunner;
}
