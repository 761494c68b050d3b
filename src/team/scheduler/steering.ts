import { entryFault } from "../../board/entries";
import { UserError } from "../../run/errors";
import { PLANNER, REVIEWER } from "../../run/schema/agents";
import { takesFreeText } from "../../run/schema/asks";
import type { EventBody } from "../../run/schema/events";
import { EVERYONE, USER } from "../../run/schema/plan";
import { planFaults } from "../../run/schema/plan-rules";
import type { Steer } from "../../run/schema/steering";
import { isOutage } from "../../run/schema/stops";
import { findTask, isActive, isOpen, openAsks } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";

function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new UserError(otherwise);
}

function requireTask(state: RunState, id: string): TaskState {
  const task = findTask(state, id);
  const ids = state.tasks.map(({ spec }) => spec.id).join(", ");
  ensure(
    task,
    `This run has no task "${id}". ${ids ? `Its tasks are: ${ids}.` : "It has none until a plan is approved."}`,
  );
  return task;
}

/** The event that a user's command comes to, if it changes anything. Throws a `UserError` if it does not apply. */
export function steer(state: RunState, command: Steer): EventBody | undefined {
  switch (command.type) {
    case "answer": {
      const ask = openAsks(state).find(({ id }) => id === command.id);
      ensure(ask, "That question is no longer open.");
      ensure(
        takesFreeText(ask) || ask.options.includes(command.answer),
        `Answer with one of: ${ask.options.join(", ")}.`,
      );
      return { type: "answered", id: ask.id, answer: command.answer };
    }
    case "return_plan": {
      const ask = openAsks(state).find(({ kind }) => kind === "plan");
      ensure(ask, "No plan is waiting for approval.");
      return { type: "answered", id: ask.id, answer: command.feedback, feedback: true };
    }
    case "restore_plan":
      ensure(state.status === "cancelled", "This run has no discarded plan.");
      return { type: "plan_restored" };
    case "edit_plan": {
      ensure(state.planStage === "proposed", "A plan can be edited only while it awaits approval.");
      const [fault] = planFaults(command.plan, state.roles);
      ensure(!fault, fault?.message ?? "");
      return { type: "plan_proposed", plan: command.plan, by: USER };
    }
    case "note": {
      const { to, text } = command;
      if (![EVERYONE, PLANNER, REVIEWER].includes(to))
        ensure(
          requireTask(state, to).status !== "done",
          `Task ${to} has finished. Request changes once the run is ready.`,
        );
      return { type: "message_sent", from: USER, to, text };
    }
    case "post": {
      ensure(state.planStage === "approved", "The board opens once a plan is approved. Until then, edit the plan.");
      const fault = entryFault(state, command.key, command.expected_version);
      ensure(!fault, fault?.split("\n")[0] ?? "");
      return { type: "board_written", key: command.key, value: command.value, author: USER };
    }
    case "allow_host":
      return state.allowedHosts.includes(command.host) ? undefined : { type: "host_allowed", host: command.host };
    case "stop_run":
      return isActive(state.status) || isOutage(state.stop)
        ? { type: "run_halted", stop: { name: "stopped", message: "The run was stopped." } }
        : undefined;
    case "stop_task": {
      const task = requireTask(state, command.task);
      ensure(isOpen(task), `Task ${command.task} is ${task.status} already.`);
      return { type: "task_cancelled", task: command.task };
    }
    case "skip_task":
      ensure(
        requireTask(state, command.task).status !== "done",
        `Task ${command.task} has finished. Reject its changes instead.`,
      );
      return { type: "task_skipped", task: command.task, waived: true };
    case "retry_task": {
      const { status, waived } = requireTask(state, command.task);
      ensure(status !== "done", `Task ${command.task} has finished. Request changes once the run is ready.`);
      ensure(
        status !== "skipped" || waived,
        `Task ${command.task} needs a task that did not finish. Retry or skip that one.`,
      );
      return { type: "task_reopened", task: command.task };
    }
    case "take_partial": {
      const task = requireTask(state, command.task);
      ensure(
        task.partial?.status === "kept" && !isOpen(task),
        `Task ${command.task} has left no partial work to take.`,
      );
      return { type: "partial_wanted", task: command.task };
    }
  }
}
