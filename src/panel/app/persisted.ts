import { host } from "./host";
import { redraw } from "./redraw";

// Drafts and the user's place in the panel. The editor keeps them while the view is hidden, and over a reload.

interface PersistedState {
  run?: string;
  always: Record<string, unknown>;
  forRun: Record<string, unknown>;
}

const keep: PersistedState = { always: {}, forRun: {}, ...(host.getState() as Partial<PersistedState> | undefined) };

export interface Persisted<Value> {
  get(): Value;
  set(value: Value): void;
}

/** A value of plain JSON under a name. One that is kept `forRun` is forgotten when another run is shown. */
export function persisted<Value>(name: string, initial: Value, span: "always" | "forRun" = "forRun"): Persisted<Value> {
  return {
    get: () => (keep[span][name] as Value | undefined) ?? initial,
    set(value) {
      keep[span][name] = value;
      host.setState(keep);
      redraw();
    },
  };
}

export function keepFor(run: string | undefined): void {
  if (run === keep.run) return;
  Object.assign(keep, { run, forRun: {} });
  host.setState(keep);
}
