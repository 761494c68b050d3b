import * as z from "zod";
import { Image } from "./conversation";

// A probe uses the running app, in a browser or over HTTP, and expects something of it.

const text = z.string().min(1);

function toJsonText(value: unknown): unknown {
  return typeof value === "object" ? JSON.stringify(value) : value;
}

/** An action, what is then expected, or both. */
export const ProbeStep = z
  .strictObject({
    open: z.string().regex(/^\//, "must be a path, such as /notes").optional(),
    click: text.optional(),
    fill: text.optional(),
    value: z.string().optional(),
    press: text.optional(),
    request: z
      .string()
      .regex(/^[A-Z]+ \/\S*$/, "must be a method and a path, such as GET /api/tags")
      .optional(),
    headers: z.record(z.string(), z.string()).optional(),
    body: z.preprocess(toJsonText, z.string()).optional(),
    status: z.number().int().optional(),
    see: text.optional(),
    not_see: text.optional(),
  })
  .refine(
    ({ open, click, fill, press, request }) => [open, click, fill, press, request].filter(Boolean).length <= 1,
    "a step has at most one of open, click, fill, press and request",
  )
  .refine(({ fill, value }) => (fill === undefined) === (value === undefined), "fill and value go together")
  .refine(
    ({ request, headers, body, status }) => request !== undefined || (headers ?? body ?? status) === undefined,
    "headers, body and status go with request",
  );
export type ProbeStep = z.infer<typeof ProbeStep>;

export function actsOnPage({ open, click, fill, press }: ProbeStep): boolean {
  return (open ?? click ?? fill ?? press) !== undefined;
}

function expectsSomething({ status, see, not_see }: ProbeStep): boolean {
  return (status ?? see ?? not_see) !== undefined;
}

export const Probe = z
  .object({
    name: z.string().trim().min(1).max(200).describe("What it shows, as a short sentence"),
    steps: z.array(ProbeStep).min(1),
    width: z.number().int().min(240).max(1920).optional(),
    seed: z.boolean().optional().describe("It only enters data, through the old code, for the new code to start on"),
  })
  .refine(({ steps: [first] }) => (first?.open ?? first?.request) !== undefined, "a probe begins with open or request")
  .refine(({ steps, seed }) => seed || steps.some(expectsSomething), "a probe needs a status, see or not_see");
export type Probe = z.infer<typeof Probe>;

/** How the app is started. Without `port`, it listens on the one in `$PORT`. */
export const ProbedApp = z.object({ start: z.string(), port: z.number().optional() });
export type ProbedApp = z.infer<typeof ProbedApp>;

export const ProbeResult = z.object({
  name: z.string(),
  /**
   * `not_started`: the app's command failed. `no_answer`: the app never listened.
   * `not_run`: the machine lacked something, such as a browser, which says nothing of the code.
   */
  outcome: z.enum(["passed", "failed", "not_started", "no_answer", "not_run"]),
  /** Why it did not pass. */
  reason: z.string().optional(),
  responses: z.array(z.object({ request: z.string(), status: z.number(), body: z.string() })).default([]),
  /** The page's console errors and failed requests. */
  errors: z.array(z.string()).default([]),
  /** The page after the last step that was tried. */
  screenshot: Image.optional(),
});
export type ProbeResult = z.infer<typeof ProbeResult>;

/** What one start of the app gave. */
export const ProbeReport = z.object({ results: z.array(ProbeResult), app_output: z.string().default("") });
export type ProbeReport = z.infer<typeof ProbeReport>;

export const ProbeRun = ProbeReport.extend({
  tree: z.string(),
  /** Which list of probes it replayed. Each change to the list makes a new edition. */
  edition: z.number(),
  /** A blob with the archive of the data that the seeds left on the base, on which the head then starts. */
  data: z.string().optional(),
  /** Flags that would give the app what the sandbox kept from it. */
  remedy: z.string().optional(),
});
export type ProbeRun = z.infer<typeof ProbeRun>;

export function hasFailed({ outcome }: ProbeResult): boolean {
  return outcome !== "passed" && outcome !== "not_run";
}
