import type { VNode } from "preact";
import { EVERYONE } from "../../run/plan";
import { findTask, isActive, isOpen, openAsks } from "../../run/queries";
import type { RunState } from "../../run/state";
import { steer } from "../host";
import { kept } from "../kept";
import { Say } from "../parts/fields";
import { openAgent } from "../place";
import { Approval } from "../plan/approval";
import { RequestBox } from "../request/request-box";

/** The one thing that the user can say to the run at this stage. */
function boxFor(state: RunState, view: string): VNode | undefined {
  if (openAsks(state).some(({ kind }) => kind === "plan")) return <Approval state={state} />;
  if (state.status === "cancelled") return undefined;
  const task = view === "tasks" ? findTask(state, openAgent.get() ?? "") : undefined;
  // A note to a task that ended badly goes with its retry.
  const listens = task && (isOpen(task) || task.status === "failed" || task.status === "cancelled");
  if (!listens && !isActive(state.status) && state.status !== "paused") return <RequestBox followUp />;
  if (state.planStage !== "approved") return undefined;
  const to = listens ? task.spec.id : EVERYONE;
  return (
    <Say
      label={listens ? `Send a note to ${to}` : "Send a note to all agents"}
      draft={kept(`note ${to}`, "")}
      onSend={(text) => steer({ type: "note", to, text })}
    />
  );
}

export function Footer({ state, view }: { state: RunState; view: string }): VNode | null {
  const box = boxFor(state, view);
  return box ? <footer class="footer">{box}</footer> : null;
}
