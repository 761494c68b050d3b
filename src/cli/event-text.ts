import { PLANNER, REVIEWER } from "../run/schema/agents";
import type { RunEvent } from "../run/schema/events";
import { explain } from "../run/schema/stops";
import { findTask } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { OUTCOME_WORDS } from "../run/views/verdict-text";
import { authorText, counted } from "../run/views/wording";
import { type Output, oneLine, plain } from "./output";
import { planLines, trialLines } from "./plan-text";

const NAMED_FILES = 8;

function leftOut(paths: readonly string[], why: string): string[] {
  const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : "";
  return paths.length > 0 ? [plain(`Left out, ${why}: ${paths.slice(0, NAMED_FILES).join(", ")}${more}`)] : [];
}

/** The lines that stay on the screen for an event. Steps are among them only where nothing shows them live. */
export function eventLines(event: RunEvent, state: RunState, to: Output, { steps }: { steps: boolean }): string[] {
  const about = (who: string, text: string): string[] => [
    `${to.paint("cyan", authorText(who))}: ${oneLine(text, 200)}`,
  ];
  switch (event.type) {
    case "snapshot_taken":
      return [...leftOut(event.withheld, "as secret"), ...leftOut(event.oversized, "as too large")];
    case "plan_proposed":
      return ["", ...planLines(state, to)];
    case "call_started":
      return steps ? about(event.agent, event.label) : [];
    case "model_retrying":
      return about(event.agent, `${event.reason} Trying again in ${Math.ceil(event.wait_ms / 1000)} s.`);
    case "task_started":
      return steps ? about(event.task, `Started: ${findTask(state, event.task)?.spec.title}`) : [];
    case "task_added":
      return about(event.by, `Added the task ${event.spec.id}: ${event.spec.title}`);
    case "task_merged":
      return about(event.task, `Done, ${counted(event.files.length, "file")}. ${event.summary}`);
    case "task_failed":
      return about(
        event.task,
        `${findTask(state, event.task)?.status === "failed" ? "Failed" : "Starting again"}. ${event.stop.message}`,
      );
    case "task_skipped":
      return about(event.task, "Skipped.");
    case "task_cancelled":
      return about(event.task, "Stopped.");
    case "task_reopened":
      return event.cause ? about(event.task, `Called back for the ${event.cause.kind}.`) : [];
    case "message_sent":
      return about(event.from, `To ${event.to}: ${event.text}`);
    case "planner_replied":
      return [`${to.paint("cyan", PLANNER)}: ${plain(event.text)}`];
    case "checks_ran":
      if (state.planStage !== "approved") return trialLines(state, to);
      return event.results.flatMap(({ command, outcome }) =>
        about(
          event.tree === state.head?.tree ? "check" : "check before the run",
          `${command} ${OUTCOME_WORDS[outcome]}.`,
        ),
      );
    case "review_submitted":
      return about(
        REVIEWER,
        `${event.review.approved ? "Approved" : "Not approved"}, with ${counted(event.review.findings.length, "finding")}.`,
      );
    case "noticed":
      return [to.paint("yellow", event.text)];
    case "status_changed":
      return event.stop?.name === "service_down" ? [to.paint("yellow", oneLine(explain(event.stop), 300))] : [];
    default:
      return [];
  }
}
