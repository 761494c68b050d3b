import { type Conversation, foldConversation } from "../../agent/conversation";
import { UserError } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import type { Earlier } from "../../run/schema/events";
import { Commands } from "../../run/schema/plan";
import { checkResults, currentReview, findAgent, isPlannerAlone } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { checksAsText, reviewAsText } from "../../run/views/verdict-text";
import type { LastTurn } from "../../team/context";
import { truncateMiddle } from "../../text/truncate";
import type { ProjectContext } from "../setup/project-context";
import { findRun, runIds } from "./list";

// A conversation is a chain of runs, each of which names the one before it.

const EARLIER_REQUESTS = 10;
const REQUEST_CHARACTERS = 2_000;

/** The run whose proposal is open at this turn. A turn that built nothing, such as a question, leaves the last one open. */
export function findProposingTurn(project: ProjectContext, state: RunState): RunState {
  const hasTakenOver = state.planStage === "approved" && state.head !== undefined;
  const before = !hasTakenOver && state.after?.run;
  if (!before || !runIds(project).includes(before)) return state;
  return findProposingTurn(project, findRun(project, before).state);
}

/** A solo turn has no planner, and leaves its conversation as it was. */
function readPlannerConversation(project: ProjectContext, id: string | undefined): Conversation | undefined {
  if (id === undefined || !runIds(project).includes(id)) return undefined;
  const { state, events } = findRun(project, id);
  if (findAgent(state, PLANNER)?.job) return foldConversation(events(), PLANNER);
  return readPlannerConversation(project, state.after?.run);
}

export function readLastTurn(project: ProjectContext, { after }: RunState): LastTurn | undefined {
  if (!after) return undefined;
  const { state } = findRun(project, after.run);
  return {
    state,
    proposing: findProposingTurn(project, state),
    readPlannerConversation: () => readPlannerConversation(project, after.run),
  };
}

function summarizeTasks({ tasks }: RunState): string[] {
  return tasks.map(({ spec, status, summary }) => `${spec.id} (${status}): ${summary ?? spec.title}`);
}

/** What happened after the planner had handed in its work. */
function describeOutcome(state: RunState): string {
  if (state.planStage !== "approved") return state.stop?.message ?? "";
  const checks = checkResults(state, state.head?.tree) ?? [];
  const review = currentReview(state);
  const lines = [
    ...(isPlannerAlone(state) ? [] : summarizeTasks(state)),
    checks.length > 0 && checksAsText(checks),
    review && `The review: ${reviewAsText(review)}`,
    state.stop?.message,
  ];
  return lines.filter(Boolean).join("\n");
}

/** What a new turn keeps of the run that it follows. */
export function summarizeTurn(project: ProjectContext, id: string): Earlier {
  const record = findRun(project, id);
  if (record.isHeldElsewhere()) throw new UserError(`Run ${id} is still going on. Wait for it, or stop it first.`);
  const { state } = record;
  const { request, answer, plan, planStage, after, reviews } = state;
  const { decisions } = findProposingTurn(project, state);
  const requests = after ? [...(after.requests ?? []), truncateMiddle(after.request, REQUEST_CHARACTERS)] : [];
  const critique = state.purpose?.kind === "critique" ? reviews.map(reviewAsText) : [];
  return {
    run: id,
    request,
    summary: answer ?? [plan?.summary, ...summarizeTasks(state), ...critique].filter(Boolean).join("\n"),
    outcome: describeOutcome(state),
    accepted: [...new Set(decisions.flatMap(({ writes }) => writes.map(({ path }) => path)))],
    requests: requests.slice(-EARLIER_REQUESTS),
    commands: planStage === "approved" ? Commands.parse(plan) : after?.commands,
  };
}
