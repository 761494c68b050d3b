import type { VNode } from "preact";
import { PLANNER, REVIEWER } from "../../run/schema/agents";
import { EVERYONE } from "../../run/schema/plan";
import { findTask, isActive, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { Approval } from "../plan/approval";
import { RequestBox } from "../request/request-box";
import { Say } from "../ui/fields";
import { steer } from "./host";
import { openAgent } from "./navigation";
import { persisted } from "./persisted";

function chooseRecipient(state: RunState, view: string): string {
  if (state.planStage === "drafting" && state.answer === undefined) return PLANNER;
  const open = (view === "tasks" && openAgent.get()) || EVERYONE;
  if (open === REVIEWER) return state.status === "reviewing" ? open : EVERYONE;
  // A note to a task that ended badly goes with its retry.
  const status = findTask(state, open)?.status;
  return status && status !== "done" && status !== "skipped" ? open : EVERYONE;
}

/** The one thing that the user can say to the run at this stage. */
function boxFor(state: RunState, view: string): VNode | undefined {
  if (openAsks(state).some(({ kind }) => kind === "plan")) return <Approval state={state} />;
  if (state.status === "cancelled") return undefined;
  const to = chooseRecipient(state, view);
  if (to === EVERYONE && !isActive(state.status) && state.status !== "paused") return <RequestBox followUp />;
  return (
    <Say
      label={`Send a note to ${to === EVERYONE ? "all agents" : to}`}
      draft={persisted(`note ${to}`, "")}
      onSend={(text) => steer({ type: "note", to, text })}
    />
  );
}

export function Footer({ state, view }: { state: RunState; view: string }): VNode | null {
  const box = boxFor(state, view);
  return box ? <footer class="footer">{box}</footer> : null;
}
