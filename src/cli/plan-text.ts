import { checkResults, getTrialVersion, listChecks } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { describeOutcome } from "../run/views/verdict-text";
import { indented, type Output, plain } from "./output";

function list(to: Output, title: string, items: readonly string[]): string[] {
  return items.length > 0 ? ["", to.paint("bold", title), ...items.map((item) => indented(item))] : [];
}

/** All that a person approves with a plan, and so every command in it. */
export function planLines(state: RunState, to: Output): string[] {
  const { plan } = state;
  if (!plan) return [];
  const tasks = plan.tasks.map(({ id, role, title, owns, depends_on, uses, verify }) => {
    const facts = { writes: owns.join(", ") || "nothing", after: depends_on.join(", "), uses: uses.join(", "), verify };
    const lines = Object.entries(facts).flatMap(([name, value]) => (value ? [`  ${name}: ${value}`] : []));
    return [`${id} (${role}): ${title}`, ...lines].join("\n");
  });
  const checks = listChecks(state);
  return [
    plain(plan.summary),
    ...list(to, "Requirements", plan.requirements),
    ...list(to, "Assumptions", plan.assumptions),
    ...list(to, "Written already, for every task to start from", state.skeleton),
    ...list(to, "Tasks", tasks),
    ...list(
      to,
      "Contracts",
      plan.contracts.map(({ key, path }) => (path ? `${key} in ${path}` : key)),
    ),
    ...list(to, "Setup", plan.setup ? [plan.setup] : []),
    ...list(
      to,
      "Services",
      (plan.services ?? []).map((one) => (typeof one === "string" ? one : `${one.name}: ${one.start}`)),
    ),
    ...list(
      to,
      "Variables",
      Object.entries(plan.env ?? {}).map(([name, value]) => `${name}=${value}`),
    ),
    ...list(to, "Checks", checks.length > 0 ? checks : ["None, so the result will not be verified."]),
    "",
  ];
}

/** What the checks gave on the snapshot, with the remedies for one that cannot work. */
export function trialLines(state: RunState, to: Output): string[] {
  return (checkResults(state, getTrialVersion(state)?.tree) ?? []).flatMap((result) => {
    const { command, outcome, output, blocked_hosts } = result;
    const line = `Tried on the snapshot, ${describeOutcome(result)}: ${command}`;
    if (outcome === "passed") return [to.paint("dim", line)];
    const host = blocked_hosts.map((name) => `--allow-host ${name}, `).join("");
    const remedy = `If it cannot work here: ${host}set test variables in .crewboard/config.json, or replace it with --check.`;
    return [to.paint("yellow", line), indented(output.trimEnd().split("\n").slice(-6).join("\n")), plain(remedy)];
  });
}
