import type { VNode } from "preact";
import { checkResults, getTrialVersion } from "../../run/state/queries";
import { Button } from "../ui/button";
import { Check } from "../ui/check";
import { Field } from "../ui/fields";
import { Icon, WARN } from "../ui/icon";
import { Remark, Section } from "../ui/layout";
import { change, editing } from "./draft";
import { commit, EditButton, Form, type PlanProps } from "./form";

/** The plan's setup and checks, with how they did on the project as it was before the run. */
export function PlanChecks({ state, plan, editable }: PlanProps): VNode {
  const fixed = state.settings.checks;
  const commands = fixed ?? plan.checks.filter((command) => command.trim());
  const tree = (state.planStage === "approved" ? state.base : getTrialVersion(state))?.tree;
  const progress = state.checking?.tree === tree ? state.checking : undefined;
  const results = checkResults(state, tree) ?? progress?.results;
  if (editable && editing.get() === "checks")
    return (
      <Section title="Checks">
        <Form label="Checks">
          {!fixed && (
            <Field
              label="Checks, one command a line"
              lines
              code
              value={plan.checks.join("\n")}
              onInput={(text) => change({ ...plan, checks: text.split("\n") })}
            />
          )}
          <Field
            label="Setup, which runs first"
            code
            placeholder="None"
            value={plan.setup ?? ""}
            onInput={(setup) => change({ ...plan, setup })}
          />
        </Form>
      </Section>
    );
  const drop = (command: string): Promise<boolean> =>
    commit({ ...plan, checks: commands.filter((other) => other !== command) });
  return (
    <Section
      title="Checks"
      remark={results?.length ? "before any change" : undefined}
      tools={editable && <EditButton part="checks" label="Edit the checks" />}
    >
      {plan.setup && (
        <div class="line undisclosed">
          <Icon icon="package" tone="quiet" label="Setup" />
          <span class="mono grow">{plan.setup}</span>
          <span class="figure">setup</span>
        </div>
      )}
      {commands.map((command) => (
        <Check
          key={command}
          command={command}
          result={results?.find((result) => result.command === command)}
          progress={progress}
          remark="It fails already. That holds nothing up."
        >
          {editable && !fixed && <Button onClick={() => drop(command)}>Drop the Check</Button>}
        </Check>
      ))}
      {commands.length === 0 && <Remark mark={WARN}>With no checks, the result will not be verified.</Remark>}
      {fixed && <p class="quiet small">These checks come from your settings.</p>}
    </Section>
  );
}
