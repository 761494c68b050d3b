import type { RunState } from "../run/state/state";
import { fenced } from "../run/views/verdict-text";
import { bullets, sections } from "./handoff";
import { localRules, type PromptContext, requestSections } from "./prompt-context";
import { trackRecord } from "./track-record";

/** `fixed` is the setup and the checks that the user has chosen, which replace the planner's. */
export function plannerBrief(
  state: RunState,
  promptContext: PromptContext,
  fixed: { setup?: string; checks?: string[] },
): string {
  const roles = state.roles.map(({ name, skills }) => `${name}: ${skills}${trackRecord(promptContext.records, name)}`);
  const given = [
    ...(fixed.setup ? [`Setup: ${fixed.setup}`] : []),
    ...(fixed.checks ?? []).map((check) => `Check: ${check}`),
  ];
  return sections([
    ...requestSections(state),
    ["The plan that the user sent back; submit a new one", state.plan && fenced(JSON.stringify(state.plan), "json")],
    ["Files", promptContext.guidance.map],
    localRules(promptContext, ["**"]),
    ["Roles", bullets(roles)],
    ["Chosen by the user already, so leave these out of the plan", bullets(given)],
    ["Paths that no task may write", promptContext.protectedGlobs.join(", ")],
  ]);
}
