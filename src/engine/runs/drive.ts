import { PROVIDERS } from "../../models/providers";
import { toRoleCards } from "../../roles/role";
import { notice, type RunJournal } from "../../run/journal";
import { serial } from "../../run/serial";
import type { RunState } from "../../run/state/state";
import { shellName } from "../../sandbox/unconfined";
import { notesForPrompt } from "../../store/memory";
import { openMcpServers } from "../../team/agents/mcp-servers";
import type { RunContext } from "../../team/context";
import { runJobs } from "../../team/jobs/run-jobs";
import { listServices } from "../../team/policy/command-runner";
import { retryThroughOutages } from "../../team/scheduler/outages";
import { readServers } from "../setup/mcp-files";
import { memoryFile, type ProjectContext } from "../setup/project-context";
import type { RunInputs } from "../setup/run-inputs";
import { withCommandContext } from "./command-context";
import { findRun, runIds, trackRecords } from "./list";

/** A follow-up that never had a plan, such as a question, hands on the hunks of the run before it. */
function lastPlanned(project: ProjectContext, id: string): RunState {
  const { state } = findRun(project, id);
  const before = state.planStage !== "approved" && state.after?.run;
  return before && runIds(project).includes(before) ? lastPlanned(project, before) : state;
}

/** Puts a crew together and lets it work. `retry` is absent for a run that has just been created. */
export async function driveRun(
  project: ProjectContext,
  journal: RunJournal,
  inputs: RunInputs,
  retry?: boolean,
): Promise<void> {
  const { settings, models, config, workspace, guidance } = inputs;
  const { state } = journal;
  if (retry !== undefined) journal.record({ type: "run_resumed", settings, roles: toRoleCards(guidance.roles), retry });
  const { definitions, faults } = readServers(project.folder, config, guidance.roles);
  for (const fault of [...guidance.faults, ...faults]) notice(journal, fault);
  const services = listServices(config);
  const [first] = journal.events();

  await withCommandContext(project, { journal, workspace, config, keys: models.keys }, (commandContext) => {
    const keys = [...models.keys, ...PROVIDERS.flatMap(({ keyVariable = "" }) => project.env[keyVariable] || [])];
    const servers = openMcpServers(commandContext, { definitions, env: project.env, keys });
    const context: RunContext = {
      ...commandContext,
      models,
      servers,
      withHead: serial(),
      images: first?.type === "run_started" ? first.images : [],
      earlier: state.after && !state.head ? lastPlanned(project, state.after.run) : undefined,
      promptContext: {
        guidance,
        notes: notesForPrompt(memoryFile(project)),
        records: trackRecords(project),
        shell: shellName(),
        services: services.map(({ name }) => name),
        variables: [config, ...services].flatMap(({ env }) => Object.keys(env)),
        protectedGlobs: config.protected,
      },
    };
    return retryThroughOutages(journal, () => runJobs(context)).finally(servers.close);
  });
}
