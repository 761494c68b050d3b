import type { VNode } from "preact";
import type { TaskSpec } from "../../run/schema/plan";
import { Choices, Field } from "../ui/fields";
import { BAD, Icon, type Mark } from "../ui/icon";
import { Disclosure, dotted, Remark } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { change, editing, findFaults } from "./draft";
import { withoutTask, withTask } from "./edits";
import { EditButton, Form, type PlanProps } from "./form";

const ROLE_ICONS = new Map([
  ["frontend", "browser"],
  ["backend", "server"],
  ["database", "database"],
  ["tests", "beaker"],
  ["docs", "book"],
  ["researcher", "search"],
]);

export function roleMark(role: string): Mark {
  return { icon: ROLE_ICONS.get(role) ?? "tools", tone: "quiet" };
}

function Facts({ name, values, code }: { name: string; values: (string | undefined)[]; code?: boolean }): VNode | null {
  const given = values.filter(Boolean);
  if (given.length === 0) return null;
  return (
    <div>
      <p class="quiet small">{name}</p>
      {code ? (
        <p class="mono verbatim">{given.join("\n")}</p>
      ) : (
        <Markdown text={given.map((value) => `- ${value}`).join("\n")} />
      )}
    </div>
  );
}

export function TaskBrief({ spec }: { spec: TaskSpec }): VNode {
  return (
    <>
      <Markdown text={spec.description} />
      <Facts name="Done when" values={spec.acceptance} />
      <Facts name="May write" values={spec.owns} code />
      <Facts name="Uses the contracts" values={spec.uses} code />
      <Facts name="Must pass" values={[spec.verify]} code />
    </>
  );
}

function TaskForm({ state, plan, spec }: PlanProps & { spec: TaskSpec }): VNode {
  const set = (fields: Partial<TaskSpec>): Promise<void> => change(withTask(plan, spec.id, fields));
  const others = plan.tasks.map(({ id }) => id).filter((id) => id !== spec.id);
  return (
    <Form label={`Task ${spec.id}`} onRemove={() => change(withoutTask(plan, spec))}>
      <Field label="Title" value={spec.title} onInput={(title) => set({ title })} />
      <Field label="Description" lines value={spec.description} onInput={(description) => set({ description })} />
      <div class="field-pair">
        <div class="field">
          <label for="role">Role</label>
          <select id="role" value={spec.role} onChange={({ currentTarget }) => set({ role: currentTarget.value })}>
            {state.roles.map(({ name, skills }) => (
              <option key={name} value={name} title={skills}>
                {name}
              </option>
            ))}
          </select>
        </div>
        <Field label="Model" placeholder="The role's" value={spec.model ?? ""} onInput={(model) => set({ model })} />
      </div>
      <Field
        label="Files, one glob a line"
        lines
        code
        value={spec.owns.join("\n")}
        onInput={(text) => set({ owns: text.split("\n") })}
      />
      <Choices
        label="Starts after"
        options={others}
        chosen={spec.depends_on}
        onChange={(depends_on) => set({ depends_on })}
      />
      <Choices
        label="Uses the contracts"
        options={plan.contracts.map(({ key }) => key)}
        chosen={spec.uses}
        onChange={(uses) => set({ uses })}
      />
      <Field
        label="Done when, one a line"
        lines
        value={spec.acceptance.join("\n")}
        onInput={(text) => set({ acceptance: text.split("\n") })}
      />
      <Field label="Command that must pass" code value={spec.verify ?? ""} onInput={(verify) => set({ verify })} />
    </Form>
  );
}

export function TaskCard(props: PlanProps & { spec: TaskSpec }): VNode {
  const { state, plan, spec, editable } = props;
  const { id, title, role, model, depends_on, owns } = spec;
  if (editable && editing.get() === `task ${id}`) return <TaskForm {...props} />;
  const faults = editable ? findFaults(state, plan).filter(({ tasks }) => tasks.includes(id)) : [];
  const summary = (
    <>
      <Icon {...roleMark(role)} />
      <span class="grow">
        {title || "Untitled"}
        <span class="second-line">
          {dotted(id, role, model, depends_on.length > 0 && `after ${depends_on.join(", ")}`)}
        </span>
        <span class="second-line mono clipped">{owns.join(" ").trim() || "only reads"}</span>
      </span>
    </>
  );
  return (
    <div class="card">
      <div class="grow stack">
        <Disclosure summary={summary}>{() => <TaskBrief spec={spec} />}</Disclosure>
        {faults.slice(0, 3).map(({ message }) => (
          <div key={message} class="disclosed">
            <Remark mark={BAD}>{message}</Remark>
          </div>
        ))}
      </div>
      {editable && <EditButton part={`task ${id}`} label={`Edit task ${id}`} />}
    </div>
  );
}
