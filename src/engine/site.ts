import { join } from "node:path";
import type { ProjectConfig } from "../run/config";
import type { Ledger } from "../run/ledger";
import { Commands } from "../run/plan";
import { openSandbox } from "../sandbox/confined";
import type { Sandbox } from "../sandbox/shell";
import { openUnconfined } from "../sandbox/unconfined";
import { openConsents } from "../store/consents";
import type { Site } from "../team/site";
import { openTerminal } from "../team/terminal";
import { revParse } from "../workspace/git";
import { inside } from "../workspace/paths";
import type { Workspace } from "../workspace/workspace";
import type { Place } from "./home";

export function sandboxOf({ env, folder, home, ripgrep }: Place): Sandbox {
  async function hidden(): Promise<string[]> {
    // For a subfolder, a submodule or a linked worktree this lies elsewhere, with every secret that was ever committed.
    const history = await revParse(folder, env, "--path-format=absolute", "--git-common-dir");
    return [folder, home, ...(history && inside(folder, history) === undefined ? [history] : [])];
  }
  return openSandbox({ env, hidden, ripgrep });
}

/** Does work that may run commands. No process of it outlives this call. */
export async function withSite<Result>(
  place: Place,
  parts: { ledger: Ledger; workspace: Workspace; config: ProjectConfig; keys: string[] },
  work: (site: Site) => Promise<Result>,
): Promise<Result> {
  const { ledger, workspace, config, keys } = parts;
  const commands = Commands.parse(config);
  if (JSON.stringify(commands) !== JSON.stringify(ledger.state.configured))
    ledger.record({ type: "commands_configured", commands });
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
