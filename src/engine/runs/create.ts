import { join } from "node:path";
import * as z from "zod";
import { toRoleCards } from "../../roles/role";
import { refuseFaultyRoles } from "../../roles/roster";
import { Refusal, UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import type { ProjectConfig } from "../../run/schema/config";
import { Image } from "../../run/schema/conversation";
import type { Attempts, Earlier, EventBody } from "../../run/schema/events";
import { parseUserInput } from "../../run/schema/parse";
import {
  type Commands,
  configured,
  ENGINE,
  getConfiguredCommands,
  Plan,
  USER,
  withRecipe,
} from "../../run/schema/plan";
import { planFaults } from "../../run/schema/plan-rules";
import { Settings, type SettingsInput } from "../../run/schema/settings";
import { createJournal } from "../../store/journal-file";
import { contractPathFaults } from "../../team/policy/contract-paths";
import { findPackagePrefix } from "../../workspace/monorepo/find-package";
import type { Workspace } from "../../workspace/workspace";
import type { RunRequest } from "../api";
import { type ProjectContext, runsDir } from "../setup/project-context";
import { loadRunInputs, type RunInputs } from "../setup/run-inputs";
import { findRun, newRunId } from "./list";
import { openRecord, type RunRecord, stamp } from "./record";
import { summarizeTurn } from "./turns";

const TITLE_CHARACTERS = 80;

function checkRequest({ request, images = [] }: RunRequest): void {
  if (!request.trim()) throw new UserError("The request is empty. Say what to build.");
  if (request.length > LIMITS.requestCharacters)
    throw new UserError(
      `A request has at most ${LIMITS.requestCharacters} characters. Put the rest in a file of the project, and name that.`,
    );
  parseUserInput(z.array(Image).max(LIMITS.images), images, "the images");
  if (images.some(({ data }) => Buffer.byteLength(data, "base64") > LIMITS.imageBytes))
    throw new UserError(`An image has at most ${LIMITS.imageBytes / 2 ** 20} MiB. Scale it down.`);
}

async function checkCritique(
  { after, plan, solo }: RunRequest,
  ref: string | undefined,
  { history }: Workspace,
): Promise<void> {
  if (after || plan || solo)
    throw new UserError("A review of your changes has no plan, and starts a conversation of its own.");
  const { files } = await history.diff({ ref }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    // What follows a refusal's first sentence is advice to a model.
    throw new UserError(`Your changes cannot be reviewed. ${error.message.replace(/(?<=\.) [A-Z].*/s, "")}`);
  });
  if (files.length > 0) return;
  throw new UserError(
    ref
      ? `Nothing has changed since ${ref}.`
      : "You have no uncommitted changes. To review commits, name the branch or commit that they follow.",
  );
}

function soloPlan(request: string, commands?: Commands): Plan {
  const title = request.trim().replace(/\s+/g, " ").slice(0, TITLE_CHARACTERS);
  const task = {
    id: "solo",
    role: "generalist",
    title,
    description: "Build all that the request asks for.",
    owns: ["**"],
  };
  return Plan.parse({ summary: "One agent builds the whole request.", tasks: [task], ...commands });
}

export async function refuseFaultyPaths(plan: Plan, workspace: Workspace, config: ProjectConfig): Promise<void> {
  const [fault] = await contractPathFaults(plan, workspace.live, { workspace, config });
  if (fault) throw new UserError(fault);
}

async function givenPlan(
  { plan, solo, request }: RunRequest,
  { config, guidance, workspace, recipe }: RunInputs,
  after: Earlier | undefined,
): Promise<EventBody[]> {
  if (plan && solo) throw new UserError("A solo run has no plan. Give one or the other.");
  if (solo)
    return [
      {
        type: "plan_proposed",
        plan: configured(withRecipe(soloPlan(request, after?.commands), recipe), getConfiguredCommands(config)),
        by: ENGINE,
      },
      { type: "plan_approved", by: ENGINE },
    ];
  if (!plan) return [];
  const parsed = parseUserInput(Plan, plan, "the plan");
  const faults = planFaults(parsed, toRoleCards(guidance.roles));
  if (faults.length > 0) throw new UserError(`Correct the plan. ${faults.map(({ message }) => message).join(" ")}`);
  await refuseFaultyPaths(parsed, workspace, config);
  return [
    { type: "plan_proposed", plan: configured(withRecipe(parsed, recipe), getConfiguredCommands(config)), by: USER },
  ];
}

interface PreparedRun {
  inputs: RunInputs;
  record(id: string, attempts?: Attempts): Promise<CreatedRun>;
}

export interface CreatedRun {
  record: RunRecord;
  inputs: RunInputs;
}

/** Throws unless the request, the settings and the project's files are all in order. */
async function prepareRun(project: ProjectContext, asked: RunRequest, given: SettingsInput): Promise<PreparedRun> {
  checkRequest(asked);
  const settings = parseUserInput(Settings, given, "the settings");
  const after = asked.after === undefined ? undefined : summarizeTurn(project, asked.after);
  // A turn builds on the commits of the one before it, so they must hold the same folders.
  const prefix = after
    ? findRun(project, after.run).state.prefix
    : await findPackagePrefix(project.folder, project.env);
  const inputs = await loadRunInputs(project, settings, prefix);
  const masker = await inputs.workspace.loadMasker();
  refuseFaultyRoles(inputs.guidance, []);
  if (asked.purpose?.kind === "critique") await checkCritique(asked, asked.purpose.ref, inputs.workspace);
  const request = masker.mask(asked.request.trim());
  const planned = await givenPlan({ ...asked, request }, inputs, after);
  return {
    inputs,
    async record(run, attempts) {
      const started: EventBody = {
        type: "run_started",
        run,
        folder: project.folder,
        prefix: prefix || undefined,
        request,
        images: asked.images ?? [],
        settings,
        roles: toRoleCards(inputs.guidance.roles),
        after,
        purpose: asked.purpose,
        session: asked.session,
        attempts,
      };
      const dir = join(runsDir(project), run);
      await createJournal(dir, stamp([started, ...planned], 0));
      return { record: openRecord(dir), inputs };
    },
  };
}

export async function createRun(project: ProjectContext, asked: RunRequest, given: SettingsInput): Promise<CreatedRun> {
  return (await prepareRun(project, asked, given)).record(newRunId());
}

/** Each attempt gets an equal part of the budget, so that one cannot starve the others. Nobody approves its plan. */
function toAttemptSettings(given: SettingsInput, count: number): SettingsInput {
  const { budget_usd, max_tokens } = parseUserInput(Settings, given, "the settings");
  const share = { budget_usd: budget_usd / count, max_tokens: max_tokens && Math.ceil(max_tokens / count) };
  return { ...given, ...share, unattended: true };
}

/** Records all of them or none. */
export async function createAttempts(
  project: ProjectContext,
  asked: RunRequest,
  settings: readonly SettingsInput[],
): Promise<CreatedRun[]> {
  if (settings.length > LIMITS.runsOfOneRequest)
    throw new UserError(`A request has at most ${LIMITS.runsOfOneRequest} attempts.`);
  const prepared: PreparedRun[] = [];
  for (const given of settings)
    prepared.push(await prepareRun(project, asked, toAttemptSettings(given, settings.length)));
  const [first] = prepared;
  if (!first) return [];
  const snapshot = await first.inputs.workspace.snapshot();
  const id = newRunId();
  const runs = prepared.map((_, index) => `${id}-${index + 1}`);
  return Promise.all(prepared.map((run, index) => run.record(`${id}-${index + 1}`, { runs, snapshot })));
}
