import "./plan.css";
import type { VNode } from "preact";
import { LIMITS } from "../../run/limits";
import { isPlannerAlone } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { pickedView } from "../app/navigation";
import { Button } from "../ui/button";
import { BAD } from "../ui/icon";
import { Empty, Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { PlanChecks } from "./checks";
import { Contracts } from "./contracts";
import { change, editing, findFaults, getShownPlan, isEditable } from "./draft";
import { newTask } from "./edits";
import type { PlanProps } from "./form";
import { RunGraph, TaskGraph } from "./graph";
import { roleMark, TaskCard } from "./task-card";

const PATHS_NAMED = 8;

export function ProposedGraph({ state, plan, editable }: PlanProps): VNode {
  const faulty = editable ? findFaults(state, plan).flatMap(({ tasks }) => tasks) : [];
  const nodes = plan.tasks.map((spec) => ({
    spec,
    mark: faulty.includes(spec.id) ? { ...BAD, label: "has a fault" } : roleMark(spec.role),
  }));
  const end = { icon: "verified", tone: "quiet" } as const;
  function open(part: string): void {
    pickedView.set("plan");
    editing.set(part);
  }
  return <TaskGraph nodes={nodes} end={end} onPick={(id) => open(`task ${id}`)} onPickEnd={() => open("checks")} />;
}

function Tasks(props: PlanProps): VNode {
  const { state, plan, editable } = props;
  const specs = state.planStage === "approved" ? state.tasks.map(({ spec }) => spec) : plan.tasks;
  function add(): void {
    const role = state.roles.find(({ name }) => name === "generalist") ?? state.roles[0];
    const task = newTask(plan, role?.name ?? "");
    void change({ ...plan, tasks: [...plan.tasks, task] });
    editing.set(`task ${task.id}`);
  }
  const tools = editable && (
    <Button icon="add" label="Add a task" disabled={specs.length >= LIMITS.tasks} onClick={add} />
  );
  return (
    <Section title="Tasks" remark={specs.length} tools={tools}>
      {specs.map((spec) => (
        <TaskCard key={spec.id} {...props} spec={spec} />
      ))}
    </Section>
  );
}

function Sentences({ title, sentences }: { title: string; sentences: string[] }): VNode | null {
  if (sentences.length === 0) return null;
  return (
    <Section title={title}>
      <Markdown text={sentences.map((sentence) => `- ${sentence}`).join("\n")} />
    </Section>
  );
}

function Paths({ icon, why, paths }: { icon: string; why: string; paths: string[] }): VNode | null {
  if (paths.length === 0) return null;
  const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
  return (
    <Remark mark={{ icon, tone: "quiet" }}>
      <p class="quiet">
        {why}: <span class="mono">{paths.slice(0, PATHS_NAMED).join(", ")}</span>
        {more}
      </p>
    </Remark>
  );
}

export function PlanView({ state }: { state: RunState }): VNode {
  const plan = getShownPlan(state);
  if (!plan || state.planStage === "drafting" || isPlannerAlone(state))
    return (
      <Empty icon="type-hierarchy-sub">
        This turn has no plan. The planner makes one when the work is big enough to divide.
      </Empty>
    );
  const props = { state, plan, editable: isEditable(state) };
  return (
    <div class="page">
      <Markdown text={plan.summary} />
      {state.planStage === "approved" ? <RunGraph state={state} /> : <ProposedGraph {...props} />}
      <div class="columns">
        <div class="column">
          <Tasks {...props} />
          <Contracts {...props} />
        </div>
        <div class="column">
          <PlanChecks {...props} />
          <Sentences title="Requirements" sentences={plan.requirements} />
          <Sentences title="Assumptions" sentences={plan.assumptions} />
          <Paths icon="files" why="Written by the planner, for the tasks to start from" paths={state.skeleton} />
          <Paths icon="lock" why="Secret, and kept from the agents" paths={state.withheld} />
          <Paths icon="file-binary" why="Too large, and left out" paths={state.oversized} />
        </div>
      </div>
    </div>
  );
}
