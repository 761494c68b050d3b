import type { RunState } from "../run/state";
import { fenced } from "../run/verdict-text";
import { type Background, localRules, requestSections } from "./background";
import { bullets, sections } from "./handoff";
import { trackRecord } from "./track-record";

/** `fixed` is the setup and the checks that the user has chosen, which replace the planner's. */
export function plannerBrief(
  state: RunState,
  background: Background,
  fixed: { setup?: string; checks?: string[] },
): string {
  const roles = state.roles.map(({ name, skills }) => `${name}: ${skills}${trackRecord(background.records, name)}`);
  const given = [
    ...(fixed.setup ? [`Setup: ${fixed.setup}`] : []),
    ...(fixed.checks ?? []).map((check) => `Check: ${check}`),
  ];
  return sections([
    ...requestSections(state),
    ["The plan that the user sent back; submit a new one", state.plan && fenced(JSON.stringify(state.plan), "json")],
    ["Files", background.guidance.map],
    localRules(background, ["**"]),
    ["Roles", bullets(roles)],
    ["Chosen by the user already, so leave these out of the plan", bullets(given)],
    ["Paths that no task may write", background.protectedGlobs.join(", ")],
  ]);
}
