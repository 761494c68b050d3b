import { UserError } from "../run/errors";
import type { Listener, ModelRequest } from "./model";
import type { Endpoint, Provider } from "./provider";

export interface ModelDiagnosis {
  subject: string;
  ok: boolean;
  detail: string;
}

const TRIAL: ModelRequest = {
  system: "",
  tools: [],
  turns: [{ role: "user", results: [], texts: ["Say OK."], images: [] }],
  maxOutputTokens: 16,
  tags: { run: "doctor", role: "doctor" },
  step: 0,
};

/** Tests the address, the key and the model's name, free of charge where the service allows it, else with a tiny request. */
export async function diagnoseModel(
  provider: Provider,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<ModelDiagnosis> {
  const subject = `Model ${endpoint.model}`;
  const service = endpoint.address ? `${endpoint.label} at ${endpoint.address}` : endpoint.label;
  try {
    const isConfirmed = await provider.confirmModel?.(endpoint, signal);
    if (isConfirmed) return { subject, ok: true, detail: `${service} offers it.` };
    const listener: Listener = { signal, onStart() {}, onText() {} };
    const model = await provider.connect(endpoint);
    const outcome = await model.call(TRIAL, listener);
    // A model that thinks first is cut off by so small a limit, which still shows that it works.
    if ("failure" in outcome && outcome.failure.kind !== "cut_off") throw new UserError(outcome.failure.message);
    return { subject, ok: true, detail: `${service} answered.` };
  } catch (error) {
    if (signal.aborted) return { subject, ok: false, detail: `${service} did not answer in time.` };
    if (error instanceof UserError) return { subject, ok: false, detail: error.message };
    throw error;
  }
}
