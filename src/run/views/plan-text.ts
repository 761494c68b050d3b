import type { Plan } from "../schema/plan";
import type { RunState } from "../state/state";
import { code, list, paragraphs, prose, section, table } from "./markdown";
import { fenced } from "./verdict-text";

/** All that approving the plan allows to run. */
export function listPlanCommands({ settings }: RunState, plan: Plan): string[] {
  const variables = Object.entries(plan.env ?? {}).map(([name, value]) => `${name}=${value}`);
  const services = (plan.services ?? []).map((service) =>
    typeof service === "string" ? `with ${service}` : service.start,
  );
  const named = [
    ...variables,
    ...services,
    plan.setup ?? "",
    ...(settings.checks ?? plan.checks),
    ...plan.tasks.map(({ verify = "" }) => verify),
  ];
  return [...new Set(named.filter((command) => command.trim()))];
}

/** A plan as Markdown, for its approval. */
export function renderPlan(state: RunState, plan: Plan): string {
  const commands = listPlanCommands(state, plan);
  const rows = plan.tasks.map(({ id, role, title, owns, depends_on }) => [
    prose(`${id} (${role}): ${title}`),
    owns.map(code).join(", "),
    prose(depends_on.join(", ")),
  ]);
  return paragraphs([
    prose(plan.summary),
    section("Requirements", list(plan.requirements.map(prose))),
    section("Assumptions", list(plan.assumptions.map(prose))),
    section("Tasks", table(["Task", "Writes", "After"], rows)),
    commands.length > 0 && section("Commands that will run", fenced(commands.join("\n"))),
  ]);
}
