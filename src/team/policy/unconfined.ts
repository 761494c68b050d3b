import { Refusal } from "../../run/errors";
import { askUser, type RunJournal, type Waiter } from "../../run/journal";
import { REFUSE } from "../../run/schema/asks";
import type { ProjectConfig } from "../../run/schema/config";
import { USER } from "../../run/schema/plan";
import { listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import type { Consents } from "../../store/consents";
import type { ConsentCard } from "./consent-card";

// What is asked where there is no sandbox.

const ONCE = "Allow once";
const ALWAYS = "Allow everything in this run";

/** `npm test` of `npm test -- a.js`. A command that could hold a second one has none. */
function findCommandPrefix(command: string): string | undefined {
  if (!/^[\w@%+,./:= \-"']+$/.test(command)) return undefined;
  return /^[\w./-]+( [a-z][\w:./-]*)?(?= |$)/.exec(command)?.[0];
}

function approvedWithPlan(state: RunState, command: string): boolean {
  const shown = [state.plan?.setup, ...listChecks(state), ...(state.plan?.tasks.map(({ verify }) => verify) ?? [])];
  return state.approvedBy === USER && shown.includes(command);
}

/** Where there is no sandbox. Throws a `Refusal` unless the user allows the command. */
export async function permitUnconfined(
  journal: RunJournal,
  consents: Consents,
  command: string,
  waiter: Waiter,
): Promise<void> {
  const { state } = journal;
  const prefix = findCommandPrefix(command);
  const grant = `command ${prefix}`;
  const allowedAll = state.asks.some(({ kind, answer }) => kind === "command" && answer === ALWAYS);
  if (allowedAll || approvedWithPlan(state, command) || (prefix && consents.has(grant))) return;
  const forProject = `Allow "${prefix}" in this project`;
  const answer = await askUser(journal, waiter, {
    kind: "command",
    topic: command,
    text: `There is no sandbox. May ${authorText(waiter.agent)} run this with your rights?`,
    detail: command,
    options: [ONCE, ...(prefix ? [forProject] : []), ALWAYS, REFUSE],
  });
  if (answer === forProject) consents.add(grant);
  if (answer === REFUSE) throw new Refusal("The user refused this command. Go on without it.");
  if (answer === null)
    throw new Refusal(
      "Commands cannot run: there is no sandbox, and nobody to allow them. Go on without, and say what is unverified.",
    );
}

/** With no sandbox, a variable such as BASH_ENV or a service's command does what the command that was shown does not. */
export async function permitProjectEnvironment(
  card: ConsentCard,
  { env, services }: Pick<ProjectConfig, "env" | "services">,
  source: string,
  waiter: Waiter,
): Promise<void> {
  const own = services.filter((service) => typeof service !== "string");
  if (own.length + Object.keys(env).length === 0) return;
  const text = `There is no sandbox, and ${source} asks that every command comes with these variables and services.`;
  const detail = JSON.stringify({ env, services: own });
  const isAllowed = await card.isAllowed({ text, detail, flags: ["--no-sandbox"] }, waiter);
  if (!isAllowed)
    throw new Refusal(
      "Commands cannot run: the project's variables and services were not allowed. Go on without, and say what is unverified.",
    );
}
