import { join } from "node:path";
import type { ProjectConfig } from "../run/config";
import type { Ledger } from "../run/ledger";
import { openSandbox } from "../sandbox/confined";
import type { Sandbox } from "../sandbox/shell";
import { openUnconfined } from "../sandbox/unconfined";
import { openConsents } from "../store/consents";
import type { Site } from "../team/crew";
import { openTerminal } from "../team/terminal";
import type { Workspace } from "../workspace/workspace";
import type { Place } from "./home";

export function sandboxOf({ env, folder, home, ripgrep }: Place): Sandbox {
  return openSandbox({ env, hidden: [folder, home], ripgrep });
}

/** Does work that may run commands. No process of it outlives this call. */
export async function withSite<Result>(
  place: Place,
  parts: { ledger: Ledger; workspace: Workspace; config: ProjectConfig; keys: string[] },
  work: (site: Site) => Promise<Result>,
): Promise<Result> {
  const { ledger, workspace, config, keys } = parts;
  const [sandbox, unconfined] = [sandboxOf(place), openUnconfined({ env: place.env })];
  const consents = openConsents(join(place.dir, "consents.jsonl"));
  const secrets = async (): Promise<string[]> => [...keys, ...(await workspace.secretValues())];
  try {
    return await work({
      ledger,
      workspace,
      config,
      consents,
      terminal: openTerminal({ ledger, config, consents, sandbox, unconfined, secrets }),
    });
  } finally {
    await Promise.all([sandbox.close(), unconfined.close()]);
  }
}
