import "./fields.css";
import type { VNode } from "preact";
import { useId } from "preact/hooks";

interface FieldProps {
  label: string;
  value: string;
  onInput(value: string): void;
  placeholder?: string;
  lines?: boolean;
  code?: boolean;
}

export function Field({ label, value, onInput, placeholder, lines, code }: FieldProps): VNode {
  const id = useId();
  const shared = { id, value, placeholder, spellcheck: !code, class: code ? "mono" : undefined };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {lines ? (
        <textarea {...shared} onInput={({ currentTarget }) => onInput(currentTarget.value)} />
      ) : (
        <input {...shared} type="text" onInput={({ currentTarget }) => onInput(currentTarget.value)} />
      )}
    </div>
  );
}

interface ChoicesProps {
  label: string;
  options: string[];
  chosen: string[];
  onChange(chosen: string[]): void;
}

export function Choices({ label, options, chosen, onChange }: ChoicesProps): VNode | null {
  if (options.length === 0) return null;
  const toggle = (option: string): void =>
    onChange(chosen.includes(option) ? chosen.filter((other) => other !== option) : [...chosen, option]);
  return (
    <fieldset class="field choices">
      <legend>{label}</legend>
      {options.map((option) => (
        <label key={option}>
          <input type="checkbox" checked={chosen.includes(option)} onChange={() => toggle(option)} />
          {option}
        </label>
      ))}
    </fieldset>
  );
}
