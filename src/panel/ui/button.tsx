import "./button.css";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";

interface Props {
  /** While a promise that it gives is pending, further clicks do nothing. */
  onClick(): unknown;
  look?: "primary" | "secondary" | "link";
  icon?: string;
  /** The tooltip, and the name of a button that is only an icon. */
  label?: string;
  disabled?: boolean;
  pressed?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, look = "secondary", icon, label, disabled, pressed, children }: Props): VNode {
  const [busy, setBusy] = useState(false);
  async function click(): Promise<void> {
    if (busy || disabled) return;
    const outcome = onClick();
    if (!(outcome instanceof Promise)) return;
    setBusy(true);
    await outcome.finally(() => setBusy(false));
  }
  // With the `disabled` attribute a button would drop the keyboard's focus.
  return (
    <button
      type="button"
      class={`button ${children ? look : "tool"}`}
      title={label}
      aria-label={children ? undefined : label}
      aria-disabled={disabled || busy || undefined}
      aria-pressed={pressed}
      onClick={click}
    >
      {icon && <Icon icon={icon} />}
      {children}
    </button>
  );
}
