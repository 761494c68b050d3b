import { quoted } from "../board/quote";
import { PLANNER, REVIEWER } from "../run/schema/agents";
import { getServiceName } from "../run/schema/config";
import { findTask, isPlannerAlone } from "../run/state/queries";
import type { RunState, TaskState } from "../run/state/state";
import { checksAsText, fenced, nameFiles, reviewAsText } from "../run/views/verdict-text";
import { bullets, type Section, sections } from "./handoff";
import { probesAsText } from "./probe-brief";
import { droppedSections, localRules, type PromptContext, projectSections, requestSections } from "./prompt-context";
import { causeSection } from "./task-brief";
import { trackRecord } from "./track-record";

const CHANGED_FILES = 100;

/** The setup and the checks that the user has chosen, which replace the planner's. */
function chosenCommands({ configured, settings }: RunState): Section {
  const setup = configured.setup ? [`Setup: ${configured.setup}`] : [];
  const checks = (settings.checks ?? configured.checks ?? []).map((check) => `Check: ${check}`);
  return ["Chosen by the user already, so name no others", bullets([...setup, ...checks])];
}

/** The project's files when the planner was woken. */
export interface Checkout {
  branch?: string;
  dirtyFiles: string[];
  /** The files in which earlier turns' changes await the user's decision. */
  proposedFiles: string[];
  /** The text of the files that the request names. */
  excerpts: string;
}

function checkoutSections({ branch, dirtyFiles, proposedFiles, excerpts }: Checkout): Section[] {
  const facts = [
    branch && `It is on ${branch}.`,
    dirtyFiles.length > 0 && `Uncommitted changes, which git_diff shows: ${nameFiles(dirtyFiles, CHANGED_FILES)}.`,
    proposedFiles.length > 0 &&
      `Your copy has proposed changes that the user's own files do not have yet, in ${nameFiles(proposedFiles, CHANGED_FILES)}.`,
  ];
  return [
    ["The user's checkout", facts.filter(Boolean).join(" ")],
    ["Files that the request names, so you need not read them", excerpts],
  ];
}

function recipeSection({ configured, settings }: RunState, { recipe }: PromptContext): Section {
  const areChecksChosen = (settings.checks ?? configured.checks) !== undefined;
  const names = (recipe.services ?? []).map(getServiceName);
  const facts = {
    Setup:
      recipe.setup &&
      `${recipe.setup}${recipe.setup_done ? " (done already; runs again only if a manifest changes)" : ""}`,
    Checks: !areChecksChosen && recipe.checks?.join("; "),
    "The app starts with": recipe.starts.join("; "),
    Services: names.join(", "),
    "Services that it names, but that are not installed": recipe.missingServices.join(", "),
    Variables: Object.keys(recipe.env ?? {}).join(", "),
    "Its CI runs": recipe.ciCommands.join("; "),
    "Installed programs": recipe.programs.join(", "),
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  return ["The project's recipe, as read from its files. It is used unless you name something else", bullets(lines)];
}

/** What holds for the project, and may change from one turn to the next. */
function workingSections(state: RunState, promptContext: PromptContext): Section[] {
  const roles = state.roles.map(({ name, skills }) => `${name}: ${skills}`);
  return [
    localRules(promptContext, ["**"]),
    ["Roles", bullets(roles)],
    ["Tasks that can run at once", String(state.settings.parallel)],
    recipeSection(state, promptContext),
    chosenCommands(state),
    ["Paths that nobody may write", promptContext.protectedGlobs.join(", ")],
  ];
}

function taskAsText({ spec, status, summary, stop }: TaskState): string {
  return `${spec.id} (${status}): ${spec.title}. Owns ${spec.owns.join(", ") || "nothing"}. ${summary ?? stop?.message ?? ""}`.trim();
}

function progressSections(state: RunState): Section[] {
  const checks = state.checkRuns.findLast(({ tree }) => tree === state.head?.tree);
  const review = state.reviews.at(-1);
  return [
    [
      "How the tasks stand; what they have merged is in your copy",
      !isPlannerAlone(state) && quoted(bullets(state.tasks.map(taskAsText)), { key: "tasks" }),
    ],
    ["Checks", checks && checksAsText(checks.results)],
    ["The latest review", review && quoted(reviewAsText(review), { author: REVIEWER })],
  ];
}

/** Why the planner has work now, beyond the request. */
function roundSections(state: RunState): Section[] {
  const { plan, planStage, purpose, stop } = state;
  const ownTask = findTask(state, PLANNER);
  const planAsText = plan && fenced(JSON.stringify(plan), "json");
  const probes: Section = ["The probes so far", probesAsText(state)];
  if (ownTask?.status === "running") return [probes, ...ownTask.causes.map((cause) => causeSection(ownTask, cause))];
  if (planStage === "approved") return [...progressSections(state), ["Do this now", "Deal with the user's note."]];
  if (planStage === "proposed")
    return [
      ["The plan that awaits the user's approval", planAsText],
      ["Do this now", "Answer the user's note, or submit a new plan if the note changes it."],
    ];
  return [
    ["The plan that the user sent back; submit a new one", planAsText],
    probes,
    ["What they said to it", state.planFeedback.at(-1)],
    ["Your last try ended early; go on, and avoid what stopped it", state.planner.round > 0 && stop?.message],
    [
      "The user wants only a plan",
      purpose?.kind === "plan" && "Change no file, and end with submit_plan however small the work is.",
    ],
  ];
}

/** The first prompt of a conversation, or the first after a compaction. */
export function plannerBrief(state: RunState, promptContext: PromptContext, checkout: Checkout): string {
  const records = state.roles.flatMap(({ name }) => trackRecord(promptContext.records, name) ?? []);
  return sections([
    ...requestSections(state),
    ["Files", promptContext.guidance.map],
    ...checkoutSections(checkout),
    ...workingSections(state, promptContext),
    ["What last worked in this project", promptContext.recipe.lastWorking],
    ["How the roles have done in this project", bullets(records)],
    ...roundSections(state),
  ]);
}

function newTurnSections({ request, after }: RunState, isKnown: (text: string) => boolean): Section[] {
  const accepted = after?.accepted.length ? `The user accepted the changes in ${nameFiles(after.accepted)}.` : "";
  return [
    ["The user's next request", request],
    ["The request before it, which another agent worked on", after && !isKnown(after.request) && after.request],
    ["How the last turn ended", [after?.outcome, accepted].filter(Boolean).join("\n")],
  ];
}

/** What the planner is told when its conversation goes on. `isKnown` says whether it has been told a text before. */
export function plannerUpdate(
  state: RunState,
  promptContext: PromptContext,
  checkout: Checkout,
  { newTurn, isKnown }: { newTurn: boolean; isKnown(text: string): boolean },
): string {
  const lasting = [...projectSections(promptContext), ...workingSections(state, promptContext)];
  const unknownHunks = state.dropped.filter(({ patch }) => !isKnown(patch));
  const update = sections([
    ...(newTurn ? [...newTurnSections(state, isKnown), ...checkoutSections(checkout)] : []),
    [
      "Files that have changed since you saw them, by the user's edits or rejections",
      nameFiles(state.changedFiles, CHANGED_FILES),
    ],
    ...droppedSections(unknownHunks),
    ...lasting.filter(([, text]) => text && !isKnown(text)),
    ...roundSections(state),
  ]);
  return update || "Go on.";
}
