import * as z from "zod";
import { Version } from "./revision";

/** A check's tests by id. Two tests of one name are listed twice. */
export const TestReport = z.object({
  passed: z.array(z.string()),
  failed: z.array(z.string()),
  skipped: z.array(z.string()),
  /** Files or packages that could not be imported or compiled, so that their tests never ran. */
  unloaded: z.array(z.string()),
});
export type TestReport = z.infer<typeof TestReport>;

export const CheckResult = z.object({
  command: z.string(),
  /** `not_started`: the command, or the setup before it, could not run at all. */
  outcome: z.enum(["passed", "failed", "not_started"]),
  exit: z.number().nullable(),
  output: z.string(),
  ms: z.number(),
  /** Hosts that the sandbox kept it from. */
  blocked_hosts: z.array(z.string()),
  /** Absent where its tests cannot be told apart. */
  tests: TestReport.optional(),
  /** In a trial that ran no test, the changed test files at which a compiler stopped. */
  uncompiled: z.array(z.string()).optional(),
  /** Tests that failed, and then passed when the check was run once more. */
  flaky: z.array(z.string()).optional(),
  /** Flags that would give it what the sandbox kept from it. */
  remedy: z.string().optional(),
  /** What the machine lacks for it, and the way out. */
  lack: z.string().optional(),
  /** It did not run, since the change touches none of the `paths` that the config gives it. It counts as passed. */
  skipped: z.boolean().optional(),
  /** The setup failed, so `exit` and `output` are the setup's. */
  setup_failed: z.boolean().optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Whether this is the shell's exit code for a program that is missing or cannot be run. */
export function isProgramMissing(exit: number | null): boolean {
  return exit === 126 || exit === 127;
}

/** Files that the setup or a check changed in the copy where it ran. */
export const Rewrite = z.object({ command: z.string(), files: z.array(z.string()) });
export type Rewrite = z.infer<typeof Rewrite>;

/** The checks run in one copy, since one may build what the next tests. So they are cached as a whole. */
export const CheckRun = z.object({
  tree: z.string(),
  setup: z.string().optional(),
  /** Identifies the services and variables that they had. */
  surroundings: z.string().optional(),
  results: z.array(CheckResult),
  rewrites: z.array(Rewrite).optional(),
  /** The checked version with those changes. Absent if one of them is to a protected file. */
  rewritten: Version.optional(),
});
export type CheckRun = z.infer<typeof CheckRun>;

/** The checks that have tests, as they ran on a base with a head's test files laid over it. */
export const Trial = z.object({
  base: z.string(),
  head: z.string(),
  /** The tree on which they ran, which heads with the same test files share. */
  tried: z.string().optional(),
  /** The checks that were meant. */
  commands: z.array(z.string()).optional(),
  /** Empty if the head changes no test file, or if the setup failed. */
  results: z.array(CheckResult),
});
export type Trial = z.infer<typeof Trial>;

export const Finding = z.object({
  path: z.string(),
  line: z.number().int().optional().describe("In the file as it is now"),
  severity: z.enum(["blocking", "suggestion"]),
  message: z.string(),
  fix: z
    .object({ old_text: z.string(), new_text: z.string() })
    .optional()
    .describe("A small edit that the user may take; old_text must be unique in the file"),
});
export type Finding = z.infer<typeof Finding>;

export const Review = z.object({
  approved: z.boolean(),
  score: z.number().min(1).max(10),
  summary: z.string(),
  findings: z.array(Finding).default([]),
  requirements: z
    .array(
      z.object({
        requirement: z.string(),
        met: z.boolean(),
        evidence: z.string().optional().describe("Only where no test or probe says it"),
        tests: z.array(z.string()).optional().describe("The tests that show it, by their exact names"),
        probes: z.array(z.string()).optional().describe("The probes of the proof that show it, by their exact names"),
        needs_no_test: z.boolean().optional().describe("True for docs and pure refactoring"),
      }),
    )
    .default([])
    .describe("Each requirement of the plan, and where you saw it met or missed"),
});
export type Review = z.infer<typeof Review>;

/** The planned requirements that a review passes over. One that judges as many others may have reworded them. */
export function listUnjudged(planned: readonly string[], judged: Review["requirements"]): string[] {
  const normalize = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const judgedTexts = new Set(judged.map(({ requirement }) => normalize(requirement)));
  if (judgedTexts.size >= new Set(planned.map(normalize)).size) return [];
  return planned.filter((text) => !judgedTexts.has(normalize(text)));
}

/** Something in a proposal that deserves a second look, found by code and not by a model. */
export const Flag = z.object({
  path: z.string(),
  kind: z.enum(["data_loss", "edited_migration", "runs_by_itself", "lost_test", "exposes_secret", "reserved_name"]),
  message: z.string(),
});
export type Flag = z.infer<typeof Flag>;

/** The user's remark on a proposal. `line` counts in the file as proposed. */
export const Comment = z.object({ path: z.string().optional(), line: z.number().int().optional(), text: z.string() });
export type Comment = z.infer<typeof Comment>;
