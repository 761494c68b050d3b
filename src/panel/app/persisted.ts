import { host } from "./host";
import { redraw } from "./redraw";

// Drafts and the user's place in the panel. The editor keeps them while the view is hidden, and over a reload.

const RUNS_KEPT = 20;

type Values = Record<string, unknown>;

interface PersistedState {
  always: Values;
  /** The run on show comes first. */
  runs: { id?: string; values: Values }[];
}

const saved = host.getState() as Partial<PersistedState> | undefined;
const kept: PersistedState = { always: saved?.always ?? {}, runs: saved?.runs ?? [] };

export interface Persisted<Value> {
  get(): Value;
  set(value: Value): void;
}

/** A value of plain JSON under a name. One that is kept `forRun` has a value of its own in each run. */
export function persisted<Value>(name: string, initial: Value, span: "always" | "forRun" = "forRun"): Persisted<Value> {
  const getValues = (): Values => (span === "always" ? kept.always : (kept.runs[0]?.values ?? {}));
  return {
    get: () => (getValues()[name] as Value | undefined) ?? initial,
    set(value) {
      getValues()[name] = value;
      host.setState(kept);
      redraw();
    },
  };
}

export function selectRun(id: string | undefined): void {
  const selected = kept.runs.find((run) => run.id === id) ?? { id, values: {} };
  kept.runs = [selected, ...kept.runs.filter((run) => run !== selected)].slice(0, RUNS_KEPT);
  host.setState(kept);
}
