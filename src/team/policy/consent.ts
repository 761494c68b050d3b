import { dirname } from "node:path";
import { Refusal } from "../../run/errors";
import { askUser, notice, type RunJournal, type Waiter } from "../../run/journal";
import { ALLOW, REFUSE } from "../../run/schema/asks";
import { CONFIG_FILE, type ProjectConfig } from "../../run/schema/config";
import { USER } from "../../run/schema/plan";
import { listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import type { BlockedPath } from "../../sandbox/shell";
import type { Consents } from "../../store/consents";

const ONCE = "Allow once";
const ALLOW_FOLDER = "Allow its whole folder";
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

/** Asks once for the project whether something that its own files ask for may reach beyond the sandbox. */
export async function consentTo(
  journal: RunJournal,
  consents: Consents,
  waiter: Waiter,
  { advice, ...request }: { text: string; detail: string; advice?: string },
): Promise<boolean> {
  const grant = `${request.text} ${request.detail}`;
  if (consents.has(grant)) return true;
  const answer = await askUser(
    journal,
    { ...waiter, key: "project" },
    { kind: "consent", topic: grant, ...request, options: [ALLOW, REFUSE] },
  );
  if (answer === ALLOW && !consents.has(grant)) consents.add(grant);
  if (answer === null)
    notice(
      journal,
      `${request.text} Nobody was there to agree, so this was refused: ${request.detail}${advice ? ` ${advice}` : ""}`,
    );
  return answer === ALLOW;
}

/** With no sandbox, a variable such as BASH_ENV or a service's command does what the command that was shown does not. */
export async function permitProjectEnvironment(
  journal: RunJournal,
  consents: Consents,
  { env, services }: Pick<ProjectConfig, "env" | "services">,
  source: string,
  waiter: Waiter,
): Promise<void> {
  const own = services.filter((service) => typeof service !== "string");
  if (own.length + Object.keys(env).length === 0) return;
  const text = `There is no sandbox, and ${source} asks that every command comes with these variables and services.`;
  const isAllowed = await consentTo(journal, consents, waiter, {
    text,
    detail: JSON.stringify({ env, services: own }),
  });
  if (!isAllowed)
    throw new Refusal(
      "Commands cannot run: the project's variables and services were not allowed. Go on without, and say what is unverified.",
    );
}

/** The hosts that the user has allowed. Those that the project names count only once the user agrees. */
export async function allowedHosts(
  journal: RunJournal,
  consents: Consents,
  wanted: readonly string[],
  waiter: Waiter,
): Promise<string[]> {
  const { settings, allowedHosts: granted } = journal.state;
  const own = [...settings.allow_hosts, ...granted];
  const extra = wanted.filter((host) => !own.includes(host));
  const request = { text: `${CONFIG_FILE} asks that agents may reach these hosts.`, detail: extra.join(", ") };
  if (extra.length === 0) return own;
  const isAllowed = await consentTo(journal, consents, waiter, request);
  return isAllowed ? [...own, ...extra] : own;
}

/** Asks for a host that an agent could not reach, once in a run. */
export async function askForHost(journal: RunJournal, host: string, waiter: Waiter): Promise<boolean> {
  const text = `${authorText(waiter.agent)} wants to reach ${host}. Allow that host for this run?`;
  const answer = await askUser(
    journal,
    { ...waiter, key: "run" },
    { kind: "host", topic: host, text, options: [ALLOW, REFUSE] },
  );
  if (answer === ALLOW && !journal.state.allowedHosts.includes(host)) journal.record({ type: "host_allowed", host });
  return answer === ALLOW;
}

/** The paths that commands may read: those in the settings, and those that the user has allowed in this run. */
export function listAllowedPaths({ settings, asks }: RunState): string[] {
  const granted = asks.flatMap(({ kind, answer, detail = "" }) => {
    if (kind !== "path") return [];
    if (answer === ALLOW_FOLDER) return dirname(detail);
    return answer === ALLOW ? detail : [];
  });
  return [...settings.allow_read, ...granted];
}

/** Asks for a hidden path that a command failed on, once in a run. */
export async function askForPath(journal: RunJournal, { path, folder }: BlockedPath, waiter: Waiter): Promise<boolean> {
  const answer = await askUser(
    journal,
    { ...waiter, key: "run" },
    {
      kind: "path",
      topic: path,
      text: "A command failed on this path, which the sandbox hides. Let commands read it for this run?",
      detail: path,
      options: folder ? [ALLOW, ALLOW_FOLDER, REFUSE] : [ALLOW, REFUSE],
    },
  );
  if (answer === null)
    notice(
      journal,
      `A command failed on ${path}, which the sandbox hides. Nobody was there to allow it: pass --allow-read with that path, or set allow_read.`,
    );
  return answer === ALLOW || answer === ALLOW_FOLDER;
}
