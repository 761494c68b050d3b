import type { VNode } from "preact";
import type { Changes } from "../../run/protocol/panel-messages";
import type { Plan } from "../../run/schema/plan";
import { isCritique } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Card } from "../../run/views/chat";
import { hasEnded } from "../../run/views/phase";
import { listPlanCommands } from "../../run/views/plan-text";
import { counted } from "../../run/views/wording";
import { pickedView, showAgent } from "../app/navigation";
import { store } from "../app/store";
import { getShownPlan, isEditable } from "../plan/draft";
import { RunGraph } from "../plan/graph";
import { ProposedGraph } from "../plan/view";
import { ProposalSummary } from "../result/changes";
import { ProofSection } from "../result/proof";
import { Checks, Review } from "../result/verdicts";
import { listAgentRows } from "../tasks/agent-rows";
import { Button } from "../ui/button";
import { Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";

function WorkersNow({ state }: { state: RunState }): VNode {
  const working = listAgentRows(state).filter(({ task }) => task?.status === "running");
  return (
    <div>
      {working.map(({ id, line }) => (
        <button key={id} type="button" class="line small" title={line} onClick={() => showAgent(id)}>
          <strong class="unbroken">{id}</strong>
          <span class="clipped grow quiet">{line}</span>
        </button>
      ))}
    </div>
  );
}

/** Approving a plan allows its commands, so they are never out of sight. */
function PlanFacts({ state, plan }: { state: RunState; plan: Plan }): VNode {
  const { skeleton } = state;
  const commands = listPlanCommands(state, plan);
  return (
    <>
      {commands.length > 0 && (
        <Remark mark={{ icon: "terminal", tone: "quiet", label: "Commands that will run" }}>
          <p class="mono verbatim">{commands.join("\n")}</p>
        </Remark>
      )}
      {skeleton.length > 0 && (
        <Remark mark={{ icon: "files", tone: "quiet" }}>
          <p class="quiet small" title={skeleton.join("\n")}>
            The tasks start from {counted(skeleton.length, "file")} that the planner wrote.
          </p>
        </Remark>
      )}
    </>
  );
}

function PlanCard({ state }: { state: RunState }): VNode | null {
  const plan = getShownPlan(state);
  if (!plan || state.planStage === "drafting") return null;
  const editable = isEditable(state);
  const isApproved = state.planStage === "approved";
  const open = (
    <Button look="link" onClick={() => pickedView.set("plan")}>
      {editable ? "Read and edit" : "Read it"}
    </Button>
  );
  return (
    <Section title="Plan" remark={counted((isApproved ? state : plan).tasks.length, "task")} tools={open}>
      <div class="stack roomy">
        {!isApproved && <Markdown text={plan.summary} />}
        {isApproved ? <RunGraph state={state} /> : <ProposedGraph state={state} plan={plan} editable={editable} />}
        {isApproved && <WorkersNow state={state} />}
        {!isApproved && <PlanFacts state={state} plan={plan} />}
      </div>
    </Section>
  );
}

/** A turn that built nothing, such as a question, ends with the earlier proposal that still waits. */
function showsProposal(state: RunState, changes: Changes & { run?: string }): boolean {
  return changes.run === state.id ? changes.file_count > 0 : hasEnded(state) && changes.undecided > 0;
}

function CardBody({ card, state }: { card: Card; state: RunState }): VNode | null {
  const { changes } = store;
  switch (card) {
    case "plan":
      return <PlanCard state={state} />;
    case "proposal":
      return changes && showsProposal(state, changes) ? (
        <div class="stack roomy">
          {changes.run === state.id && <ProofSection state={state} brief />}
          <ProposalSummary state={state} changes={changes} />
        </div>
      ) : null;
    case "checks":
      return state.planStage === "approved" ? <Checks state={state} /> : null;
    case "review":
      return <Review state={state} brief={!isCritique(state)} />;
  }
}

/** A card changes too often to be read out each time. The turn's status is. */
export function CardView({ card, state }: { card: Card; state: RunState }): VNode {
  return (
    <div class="chat-card" aria-live="off">
      <CardBody card={card} state={state} />
    </div>
  );
}
