import type { VNode } from "preact";
import type { Contract } from "../../run/schema/plan";
import { currentValue, findEntry } from "../../run/state/queries";
import { showEntry } from "../app/navigation";
import { Value } from "../blackboard/value";
import { Button } from "../ui/button";
import { Field } from "../ui/fields";
import { Icon } from "../ui/icon";
import { Disclosure, Section } from "../ui/layout";
import { change, editing } from "./draft";
import { withContract } from "./edits";
import { EditButton, Form, type PlanProps } from "./form";

function ContractCard({
  state,
  plan,
  editable,
  contract,
  index,
}: PlanProps & { contract: Contract; index: number }): VNode {
  const { key, path } = contract;
  const set = (fields: Partial<Contract>): Promise<void> =>
    change(withContract(plan, index, { ...contract, ...fields }));
  if (editable && editing.get() === `contract ${index}`)
    return (
      <Form label={`Contract ${index + 1}`} onRemove={() => change(withContract(plan, index, undefined))}>
        <Field label="Key" code placeholder="api/tags" value={key} onInput={(key) => set({ key })} />
        <Field label="File" code placeholder="None" value={path ?? ""} onInput={(path) => set({ path })} />
        <Field label="Text" lines code value={contract.value} onInput={(value) => set({ value })} />
      </Form>
    );
  const entry = findEntry(state, key);
  const summary = (
    <>
      <Icon icon="law" tone="quiet" />
      <span class="grow">
        {key || "Unnamed"}
        {path && <span class="second-line mono">{path}</span>}
      </span>
    </>
  );
  return (
    <div class="card">
      <div class="grow">
        <Disclosure summary={summary}>
          {() => <Value text={entry ? currentValue(entry) : contract.value} path={path} />}
        </Disclosure>
      </div>
      {editable && <EditButton part={`contract ${index}`} label={`Edit contract ${key}`} />}
      {entry && <Button icon="arrow-right" label={`Show ${key} on the board`} onClick={() => showEntry(key)} />}
    </div>
  );
}

export function Contracts(props: PlanProps): VNode | null {
  const { plan, editable } = props;
  if (!editable && plan.contracts.length === 0) return null;
  function add(): void {
    void change({ ...plan, contracts: [...plan.contracts, { key: "", value: "" }] });
    editing.set(`contract ${plan.contracts.length}`);
  }
  return (
    <Section
      title="Contracts"
      remark={plan.contracts.length || "none"}
      tools={editable && <Button icon="add" label="Add a contract" onClick={add} />}
    >
      {plan.contracts.map((contract, index) => (
        <ContractCard key={index} {...props} contract={contract} index={index} />
      ))}
    </Section>
  );
}
