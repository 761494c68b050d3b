import { UserError } from "../run/errors";
import type { Effort } from "../run/schema/settings";
import { describeRoute } from "./failures";
import type { Listener, ModelRequest } from "./model";
import type { Endpoint, Provider } from "./provider";

export interface ModelDiagnosis {
  subject: string;
  ok: boolean;
  detail: string;
}

/** Like an agent's request, so that a model which takes no tools or no system prompt is found out now. */
const TRIAL: ModelRequest = {
  system: "This is a test of the connection.",
  tools: [{ name: "confirm", description: "Ends the test.", schema: { type: "object", properties: {} } }],
  turns: [{ role: "user", results: [], texts: ["Call confirm."], images: [] }],
  maxOutputTokens: 256,
  tags: { run: "doctor", role: "doctor" },
  step: 0,
};

/** Tests the address, the key and the model's name, free of charge where the service allows it, else with a tiny request. */
export async function diagnoseModel(
  provider: Provider,
  endpoint: Endpoint,
  signal: AbortSignal,
  effort?: Effort,
): Promise<ModelDiagnosis> {
  const subject = `Model ${endpoint.model}`;
  const service = describeRoute(endpoint);
  try {
    const isConfirmed = await provider.confirmModel?.(endpoint, signal);
    if (isConfirmed) return { subject, ok: true, detail: `${service} offers it.` };
    const listener: Listener = { signal, onStart() {}, onText() {} };
    const model = await provider.connect(endpoint);
    const outcome = await model.call({ ...TRIAL, effort }, listener);
    // A model that thinks first is cut off by so small a limit, which still shows that it works.
    if ("failure" in outcome && outcome.failure.kind !== "cut_off") throw new UserError(outcome.failure.message);
    if ("reply" in outcome && !outcome.reply.text.trim() && outcome.reply.calls.length === 0)
      throw new UserError(`${service} gave an empty reply: choose another model.`);
    return { subject, ok: true, detail: `${service} answered.` };
  } catch (error) {
    if (signal.aborted) return { subject, ok: false, detail: `${service} did not answer in time.` };
    if (error instanceof UserError) return { subject, ok: false, detail: error.message };
    throw error;
  }
}
