import { join } from "node:path";
import { createServerPool } from "../../language/pool";
import type { Recipe } from "../../recipe/recipe";
import { UserError } from "../../run/errors";
import { Halted, type RunJournal } from "../../run/journal";
import type { ProjectConfig } from "../../run/schema/config";
import { getConfiguredCommands } from "../../run/schema/plan";
import { openSandbox } from "../../sandbox/confined";
import type { ProjectPaths } from "../../sandbox/host/read-policy";
import type { Sandbox } from "../../sandbox/shell";
import { openUnconfined } from "../../sandbox/unconfined";
import { openConsents } from "../../store/consents";
import type { CommandContext } from "../../team/context";
import { createCommandRunner } from "../../team/policy/command-runner";
import { createConsentCard } from "../../team/policy/consent-card";
import { maskJournal } from "../../team/policy/masked-journal";
import { openProjectAccess } from "../../team/policy/project-access";
import { gitIn, records, revParse, withoutGitVariables } from "../../workspace/git/git";
import type { Workspace } from "../../workspace/workspace";
import type { ProjectContext } from "../setup/project-context";
import { loadRecipe } from "../setup/recipe";
import { connectToPool, readPoolSettings } from "./pool";

export function createSandbox(project: ProjectContext): Sandbox {
  return openSandbox({ env: project.env, ripgrep: project.ripgrep, findProjectPaths: () => findProjectPaths(project) });
}

async function findProjectPaths({ folder, env, home }: ProjectContext): Promise<ProjectPaths> {
  const paths: ProjectPaths = { folder, checkouts: [], private: [home] };
  // A submodule's superproject is part of the repository too.
  for (let at = folder; at; at = await revParse(at, env, "--show-superproject-working-tree")) {
    // The history holds every secret that was ever committed.
    const history = await revParse(at, env, "--path-format=absolute", "--git-common-dir");
    if (!history) break;
    paths.private.push(history);
    paths.checkouts.push(await revParse(at, env, "--show-toplevel"), ...(await listWorktrees(at, env)));
  }
  return paths;
}

async function listWorktrees(folder: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const listing = await gitIn(folder, withoutGitVariables(env))(["worktree", "list", "--porcelain", "-z"]);
  return records(listing).flatMap((line) => /^worktree (.*)/s.exec(line)?.[1] ?? []);
}

interface ContextParts {
  journal: RunJournal;
  workspace: Workspace;
  config: ProjectConfig;
  keys: string[];
  recipe?: Recipe;
  /** Whether the run is being driven, and so can pause while its workers cannot be reached. */
  canPause?: boolean;
}

/** Does work that may run commands. No process of it outlives this call. */
export async function withCommandContext<Result>(
  project: ProjectContext,
  parts: ContextParts,
  work: (context: CommandContext) => Promise<Result>,
): Promise<Result> {
  const { config, keys, recipe } = parts;
  const poolOptions = await readPoolSettings(project, parts.journal.state.settings);
  const masker = await parts.workspace.loadMasker();
  masker.add([...keys, ...[poolOptions?.apiKey, poolOptions?.sharedKey].flatMap((key) => key ?? [])]);
  const journal = maskJournal(parts.journal, masker);
  const commands = getConfiguredCommands(config);
  if (JSON.stringify(commands) !== JSON.stringify(journal.state.configured))
    journal.record({ type: "commands_configured", commands });

  function onOutage(message: string): never {
    if (!parts.canPause) throw new UserError(message);
    if (!journal.state.halt) journal.record({ type: "run_halted", stop: { name: "pool_down", message } });
    throw new Halted();
  }
  const remote = poolOptions && { recipe: recipe ?? (await loadRecipe(project, parts.workspace)), onOutage };
  const { workspace, sandbox } = poolOptions
    ? await connectToPool(project, poolOptions, { journal, workspace: parts.workspace, onOutage })
    : { workspace: parts.workspace, sandbox: createSandbox(project) };
  const unconfined = openUnconfined({ env: project.env });
  const consents = openConsents(join(project.dir, "consents.jsonl"));
  const card = createConsentCard(journal, consents);
  const access = openProjectAccess({ journal, config, workspace, consents, card });
  const { scanSecrets } = workspace;
  // It runs during the first request. If it fails, whatever awaits its result gets the error.
  const scanning = scanSecrets().catch(() => {});
  try {
    return await work({
      journal,
      workspace,
      config,
      card,
      access,
      languages: { pool: createServerPool(), env: project.env },
      recipe,
      runner: createCommandRunner({
        journal,
        config,
        recipe,
        consents,
        card,
        access,
        sandbox,
        unconfined,
        scanSecrets,
        remote,
      }),
    });
  } finally {
    await Promise.all([sandbox.close(), unconfined.close(), scanning]);
  }
}
