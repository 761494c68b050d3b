import type { ProjectConfig } from "../run/config";
import type { Ledger } from "../run/ledger";
import type { Consents } from "../store/consents";
import type { Workspace } from "../workspace/workspace";
import type { Terminal } from "./terminal";

/** What it takes to run commands for a run. */
export interface Site {
  ledger: Ledger;
  workspace: Workspace;
  config: ProjectConfig;
  consents: Consents;
  terminal: Terminal;
}
