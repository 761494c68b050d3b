import "./button.css";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./icon";

const DELAY_MS = 600;

interface Props {
  /** While a promise that it gives is pending, further clicks do nothing. */
  onClick(): unknown;
  look?: "primary" | "secondary" | "link";
  icon?: string;
  /** The tooltip, and the name of a button that is only an icon. */
  label?: string;
  disabled?: boolean;
  /** It takes no click for a moment after it appears, since that click was meant for what was there before. */
  delayed?: boolean;
  pressed?: boolean;
  children?: ComponentChildren;
}

function useIsNew(delayed: boolean): boolean {
  const [isNew, setIsNew] = useState(delayed);
  useEffect(() => {
    if (!delayed) return undefined;
    const timer = setTimeout(() => setIsNew(false), DELAY_MS);
    return () => clearTimeout(timer);
  }, []);
  return isNew;
}

export function Button(props: Props): VNode {
  const { onClick, look = "secondary", icon, label, disabled, delayed = false, pressed, children } = props;
  const [busy, setBusy] = useState(false);
  const isNew = useIsNew(delayed);
  const isInert = disabled || busy || isNew;
  async function click(): Promise<void> {
    if (isInert) return;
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
      aria-disabled={isInert || undefined}
      aria-pressed={pressed}
      onClick={click}
    >
      {icon && <Icon icon={icon} />}
      {children}
    </button>
  );
}
