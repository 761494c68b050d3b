import { PLANNER, REVIEWER } from "../run/schema/agents";
import type { RunEvent } from "../run/schema/events";
import { USER } from "../run/schema/plan";
import { explain, isOutage } from "../run/schema/stops";
import { findTask } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import { describeOutcome, describeRewrites, nameFiles } from "../run/views/verdict-text";
import { authorText, counted, durationText } from "../run/views/wording";
import { type Output, oneLine, plain } from "./output";
import { planLines, trialLines } from "./plan-text";

const NAMED_FILES = 8;

function leftOut(paths: readonly string[], why: string): string[] {
  return paths.length > 0 ? [plain(`Left out, ${why}: ${nameFiles(paths, NAMED_FILES)}`)] : [];
}

/** The lines that stay on the screen for an event. Steps are among them only where nothing shows them live. */
export function eventLines(event: RunEvent, state: RunState, to: Output, { steps }: { steps: boolean }): string[] {
  const about = (who: string, text: string): string[] => [
    `${to.paint("cyan", authorText(who))}: ${oneLine(text, 200)}`,
  ];
  const nameCheck = (tree: string): string =>
    tree === state.base?.tree && tree !== state.head?.tree ? "check before the run" : "check";
  switch (event.type) {
    case "snapshot_taken":
      if (state.snapshots > 1 || state.after) return [];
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
      if (event.task === PLANNER) return ["", plain(event.summary), ""];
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
      if (event.to === USER) return [`${to.paint("cyan", event.from)}: ${plain(event.text)}`];
      return about(event.from, `To ${event.to}: ${event.text}`);
    case "planner_replied":
      return [`${to.paint("cyan", PLANNER)}: ${plain(event.text)}`];
    case "check_started":
      return steps && state.planStage === "approved" ? about(nameCheck(event.tree), `Running ${event.command}`) : [];
    case "check_finished": {
      const { command, ms, setup_failed, skipped } = event.result;
      const time = skipped ? "" : ` in ${durationText(ms)}`;
      const how = setup_failed ? "could not start, as the setup failed" : describeOutcome(event.result) + time;
      return state.planStage === "approved" ? about(nameCheck(event.tree), `${command} ${how}.`) : [];
    }
    case "checks_ran":
      return state.planStage === "proposed" ? trialLines(state, to) : [];
    case "probes_ran": {
      const passed = event.results.filter(({ outcome }) => outcome === "passed").length;
      return event.tree === state.head?.tree && state.status === "checking"
        ? about("probes", `${passed} of ${event.results.length} passed.`)
        : [];
    }
    case "rewrites_adopted":
      return [to.paint("yellow", `${describeRewrites(event.rewrites)} Checking again with those changes.`)];
    case "review_submitted":
      return about(
        REVIEWER,
        `${event.review.approved ? "Approved" : "Not approved"}, with ${counted(event.review.findings.length, "finding")}.`,
      );
    case "noticed":
      return [to.paint("yellow", event.text)];
    case "status_changed":
      return isOutage(event.stop) ? [to.paint("yellow", oneLine(explain(event.stop), 300))] : [];
    default:
      return [];
  }
}
