import { createBudget } from "../../agent/budget";
import { PROVIDERS } from "../../models/providers";
import { toRoleCards } from "../../roles/role";
import { refuseFaultyRoles } from "../../roles/roster";
import { notice, type RunJournal } from "../../run/journal";
import { serial } from "../../run/serial";
import { shellName } from "../../sandbox/unconfined";
import { notesForPrompt } from "../../store/memory";
import { openMcpServers } from "../../team/agents/mcp-servers";
import type { RunContext } from "../../team/context";
import { runJobs } from "../../team/jobs/run-jobs";
import { getCommandEnvironment, listServices } from "../../team/policy/command-runner";
import { retryThroughOutages } from "../../team/scheduler/outages";
import { readServers } from "../setup/mcp-files";
import { memoryFile, type ProjectContext } from "../setup/project-context";
import { rememberRecipe } from "../setup/recipe";
import type { RunInputs } from "../setup/run-inputs";
import { withCommandContext } from "./command-context";
import { trackRecords } from "./list";
import { POOL_KEY_VARIABLES } from "./pool";
import { readLastTurn } from "./turns";

/** Sets the team to work. `retry` is absent for a run that has just been created. */
export async function driveRun(
  project: ProjectContext,
  journal: RunJournal,
  inputs: RunInputs,
  retry?: boolean,
): Promise<void> {
  const { settings, models, config, workspace, guidance, recipe } = inputs;
  const { state } = journal;
  refuseFaultyRoles(
    guidance,
    [...(state.plan?.tasks ?? []), ...state.tasks.map(({ spec }) => spec)].map(({ role }) => role),
  );
  if (retry !== undefined) journal.record({ type: "run_resumed", settings, roles: toRoleCards(guidance.roles), retry });
  const { definitions, faults } = readServers(project, config, guidance.roles);
  for (const fault of [...guidance.faults, ...faults]) notice(journal, fault);
  const environment = getCommandEnvironment(state, config, recipe);
  const services = listServices(environment);
  const [first] = journal.events();

  const parts = { journal, workspace, config, keys: models.keys, recipe, canPause: true };
  await withCommandContext(project, parts, (commandContext) => {
    const keyVariables = [...PROVIDERS.map(({ keyVariable = "" }) => keyVariable), ...POOL_KEY_VARIABLES];
    const keys = [...models.keys, ...keyVariables.flatMap((name) => project.env[name] || [])];
    const servers = openMcpServers(commandContext, { definitions, roles: guidance.roles, env: project.env, keys });
    const context: RunContext = {
      ...commandContext,
      models,
      servers,
      withHead: serial(),
      images: first?.type === "run_started" ? first.images : [],
      budget: createBudget(state),
      agentSlots: project.agentSlots,
      readLastTurn: () => readLastTurn(project, state),
      promptContext: {
        guidance,
        recipe,
        notes: notesForPrompt(memoryFile(project)),
        records: trackRecords(project),
        shell: shellName(settings.temporal ? "linux" : process.platform),
        prefix: state.prefix,
        services: services.map(({ name }) => name),
        variables: [environment, ...services].flatMap(({ env }) => Object.keys(env)),
        protectedGlobs: config.protected,
      },
    };
    return retryThroughOutages(journal, () => runJobs(context)).finally(servers.close);
  });
  await rememberRecipe(project, state);
}
