import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Plan } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import { Button } from "../ui/button";
import { change, editing, save } from "./draft";

/** What each part of the Plan view is given. It may offer edits only where `editable` is set. */
export interface PlanProps {
  state: RunState;
  plan: Plan;
  editable: boolean;
}

/** A change that is whole in one click. */
export function commit(plan: Plan): Promise<boolean> {
  void change(plan);
  return save();
}

export function EditButton({ part, label }: { part: string; label: string }): VNode {
  return (
    <span data-edits={part}>
      <Button icon="edit" label={label} onClick={() => editing.set(part)} />
    </span>
  );
}

interface FormProps {
  label: string;
  onRemove?(): void;
  children: ComponentChildren;
}

/** Fields that edit one part of the plan. A field is saved when it is left, so no half-typed command is tried. */
export function Form({ label, onRemove, children }: FormProps): VNode {
  const form = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (document.hasFocus())
      form.current?.querySelector<HTMLElement>("input, textarea")?.focus({ preventScroll: true });
    form.current?.scrollIntoView({ block: "nearest" });
  }, []);

  function close(): void {
    const opener = `[data-edits="${CSS.escape(editing.get() ?? "")}"] button`;
    editing.set(undefined);
    void save();
    requestAnimationFrame(() => document.querySelector<HTMLElement>(opener)?.focus());
  }
  function remove(): void {
    onRemove?.();
    close();
  }

  return (
    <fieldset
      ref={form}
      class="form"
      aria-label={label}
      onFocusOut={save}
      onKeyDown={({ key }) => {
        if (key === "Escape") close();
      }}
    >
      {children}
      <div class="buttons">
        <Button onClick={close}>Done</Button>
        <span class="grow" />
        {onRemove && <Button icon="trash" label="Remove from the plan" onClick={remove} />}
      </div>
    </fieldset>
  );
}
