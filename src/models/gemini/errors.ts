import { ApiError } from "@google/genai/web";
import * as z from "zod";
import { classifyFailure, unfinished, unreachable } from "../failures";
import type { Failure } from "../model";
import type { Service } from "../provider";
import { parseInput } from "../wire";

const Detail = z.object({
  retryDelay: z.string().optional(),
  violations: z.array(z.object({ quotaId: z.string().optional() })).optional(),
});
const ErrorBody = z.object({
  error: z.object({ message: z.string(), status: z.string().optional(), details: z.array(Detail).catch([]) }),
});
type GoogleError = z.infer<typeof ErrorBody>["error"];

/** A free key has a quota of nothing for the models that must be paid for. */
const NO_QUOTA = /\blimit: 0\b/;

/** The SDK gives the body as JSON in its message. One that was not labelled as JSON is wrapped in a second. */
function readError(text: string): GoogleError | undefined {
  const error = ErrorBody.safeParse(parseInput(text.replace(/^got status: \w+\. /, ""))).data?.error;
  return error && (readError(error.message) ?? error);
}

export function failureFrom(error: unknown, service: Service, response: Response | undefined): Failure {
  if (!(error instanceof ApiError)) return response ? unfinished(response, service) : unreachable(error, service);
  const { message, status: code, details } = readError(error.message) ?? { message: error.message, details: [] };
  const quotas = details.flatMap(({ violations = [] }) => violations.map(({ quotaId = "" }) => quotaId));
  // Google advises a wait of seconds for these too.
  const isSpent = error.status === 429 && (NO_QUOTA.test(message) || quotas.some((id) => id.includes("PerDay")));
  if (isSpent) {
    const advice = "raise its limit, choose another model, or resume tomorrow";
    return { kind: "account", message: `This ${service.label} key has no quota left for the model today: ${advice}.` };
  }
  // The country is not served, or not without billing.
  const status = code === "FAILED_PRECONDITION" ? 403 : error.status;
  const failure = classifyFailure({ status, headers: response?.headers, message, codes: [code] }, service);
  const seconds = Number.parseFloat(details.find(({ retryDelay }) => retryDelay)?.retryDelay ?? "");
  return failure.kind === "transient" && seconds >= 0 ? { ...failure, retryAfterMs: seconds * 1000 } : failure;
}
