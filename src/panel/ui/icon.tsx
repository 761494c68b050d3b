import type { VNode } from "preact";

type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

/** A codicon, with `~spin` after its name to turn it. */
export interface Mark {
  icon: string;
  tone?: Tone;
  /** Without one, the icon is decoration. */
  label?: string;
}

export const BUSY: Mark = { icon: "loading~spin", tone: "busy" };
export const GOOD: Mark = { icon: "pass", tone: "good" };
export const BAD: Mark = { icon: "error", tone: "bad" };
export const WARN: Mark = { icon: "warning", tone: "warn" };
export const IDLE: Mark = { icon: "circle-large-outline", tone: "quiet" };

export function Icon({ icon, tone, label }: Mark): VNode {
  const classes = `codicon codicon-${icon.replace("~", " codicon-modifier-")} ${tone ?? ""}`;
  return label ? <i class={classes} role="img" aria-label={label} title={label} /> : <i class={classes} aria-hidden />;
}
