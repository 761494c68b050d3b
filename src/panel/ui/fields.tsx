import "./fields.css";
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { Persisted } from "../app/persisted";
import { Button } from "./button";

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

export const isSendKey = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing;

interface SayProps {
  label: string;
  draft: Persisted<string>;
  /** The draft is cleared only if this gives true. */
  onSend(text: string): Promise<boolean>;
}

/** A box for a few words to the agents. Enter sends them. */
export function Say({ label, draft, onSend }: SayProps): VNode {
  const [sending, setSending] = useState(false);
  const text = draft.get();
  async function submit(): Promise<void> {
    if (sending || !text.trim()) return;
    setSending(true);
    if ((await onSend(text)) && draft.get() === text) draft.set("");
    setSending(false);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!isSendKey(event)) return;
    event.preventDefault();
    void submit();
  }
  return (
    <div class="box say">
      <textarea
        aria-label={label}
        placeholder={label}
        value={text}
        onInput={({ currentTarget }) => draft.set(currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Button icon="send" label="Send" disabled={!text.trim()} onClick={submit} />
    </div>
  );
}
