import { join } from "node:path";
import type { RunJournal } from "../../run/journal";
import type { ProjectConfig } from "../../run/schema/config";
import { Commands } from "../../run/schema/plan";
import { openSandbox } from "../../sandbox/confined";
import type { Sandbox } from "../../sandbox/shell";
import { openUnconfined } from "../../sandbox/unconfined";
import { openConsents } from "../../store/consents";
import { createCommandRunner } from "../../team/policy/command-runner";
import type { CommandContext } from "../../team/site";
import { revParse } from "../../workspace/git/git";
import { inside } from "../../workspace/paths";
import type { Workspace } from "../../workspace/workspace";
import type { ProjectContext } from "../setup/project-context";

export function createSandbox({ env, folder, home, ripgrep }: ProjectContext): Sandbox {
  async function hidden(): Promise<string[]> {
    // For a subfolder, a submodule or a linked worktree this lies elsewhere, with every secret that was ever committed.
    const history = await revParse(folder, env, "--path-format=absolute", "--git-common-dir");
    return [folder, home, ...(history && inside(folder, history) === undefined ? [history] : [])];
  }
  return openSandbox({ env, hidden, ripgrep });
}

/** Does work that may run commands. No process of it outlives this call. */
export async function withCommandContext<Result>(
  project: ProjectContext,
  parts: { journal: RunJournal; workspace: Workspace; config: ProjectConfig; keys: string[] },
  work: (context: CommandContext) => Promise<Result>,
): Promise<Result> {
  const { journal, workspace, config, keys } = parts;
  const commands = Commands.parse(config);
  if (JSON.stringify(commands) !== JSON.stringify(journal.state.configured))
    journal.record({ type: "commands_configured", commands });
  const sandbox = createSandbox(project);
  const unconfined = openUnconfined({ env: project.env });
  const consents = openConsents(join(project.dir, "consents.jsonl"));
  const secrets = async (): Promise<string[]> => [...keys, ...(await workspace.secretValues())];
  try {
    return await work({
      journal,
      workspace,
      config,
      consents,
      runner: createCommandRunner({ journal, config, consents, sandbox, unconfined, secrets }),
    });
  } finally {
    await Promise.all([sandbox.close(), unconfined.close()]);
  }
}
