import { quoted, quotedEntry } from "../board/quote";
import { INTEGRATOR, PLANNER, REVIEWER } from "../run/schema/agents";
import type { Cause } from "../run/schema/events";
import { findAgent } from "../run/state/queries";
import type { BoardEntry, RunState, TaskState } from "../run/state/state";
import { fenced, findingAsText, formatLocation, nameFiles } from "../run/views/verdict-text";
import { truncateMiddle } from "../text/truncate";
import { bullets, type Handoff, handoffAsText, type Section, sections } from "./handoff";
import { type Observation, observationsAsText } from "./observations";
import { probeReportAsText, probesAsText } from "./probe-brief";
import {
  checkReport,
  localRules,
  type PromptContext,
  planSections,
  projectSections,
  requestSections,
} from "./prompt-context";
import type { Role } from "./role";
import worker from "./worker.md";

const OFFERED_CHARACTERS = 30_000;
const CHANGED_FILES = 100;
const FAILED_PROBES =
  "These probes fail in the running app. Mend the code, with request_scope for another task's files, and change a probe only if it is mistaken:";
const FORK =
  "The plan is approved, and this conversation now goes on once for each task. In this one you are no longer the planner, and cannot plan or answer. What you read above is in your copy, with the skeleton.";
const NEW_COPY =
  "It was merged, and you have a new copy that holds all that has been merged. Your background commands have ended, and your services are empty.";

/** The same for every worker of a run, so that they share it in the prompt cache. */
export function workerSystem(state: RunState, promptContext: PromptContext, observations: Observation[]): string {
  const shared = sections([
    ...projectSections(promptContext),
    ["Files when the run began", promptContext.guidance.map],
    ...requestSections(state),
    ...planSections(state),
    ["What the planner found out", state.plan?.notes],
    ["What the planner read and ran, so you need not", observationsAsText(observations)],
    ["The planner's skeleton, which is in your copy for you to build on", state.skeleton.join(", ")],
  ]);
  return `${worker}\n${shared}`;
}

/** What turns a copy of the planner's conversation into a worker's. The user may have edited the plan in it. */
export function forkBrief(state: RunState, handoff: Handoff): string {
  const edited = state.planAuthor === PLANNER ? "" : sections(planSections(state));
  return [FORK, worker.trim(), edited, handoffAsText(handoff)].filter(Boolean).join("\n\n");
}

/** The entries that a task uses or has read. The integrator answers for every contract. */
export function entriesFor(state: RunState, { spec }: TaskState): BoardEntry[] {
  const keys = [...spec.uses, ...(findAgent(state, spec.id)?.seen.map(({ key }) => key) ?? [])];
  return state.board.filter(({ key, contract }) => keys.includes(key) || (contract && spec.id === INTEGRATOR));
}

/** What an attempt that failed had written, which the next one may take or leave. */
export function findOfferedWork({ partial }: TaskState): TaskState["partial"] {
  return partial?.status === "kept" ? partial : undefined;
}

export function causeSection(task: TaskState, cause: Cause): Section {
  switch (cause.kind) {
    case "retry": {
      const partial = findOfferedWork(task);
      const offer = partial
        ? ` It had changed ${partial.files.join(", ")}. None of that is in your copy. To build on it, run \`git cherry-pick --no-commit ${partial.commit}\`.`
        : "";
      return ["An earlier attempt at this task failed", `${cause.stop.message} Avoid what stopped it.${offer}`];
    }
    case "contract":
      return [
        "Do this now: follow a changed contract",
        `${cause.keys.join(", ")} changed after your work was merged. Bring that work into line with the value below.`,
      ];
    case "checks": {
      const probes = cause.probes && `${FAILED_PROBES}\n${probeReportAsText(cause.probes)}`;
      const report = [checkReport(cause.results, cause.before), probes].filter(Boolean).join("\n\n");
      return ["Do this now: repair the failures that concern this run", report];
    }
    case "findings": {
      const findings = cause.findings.map(
        (finding) => findingAsText(finding) + (finding.fix ? `\nProposed: ${JSON.stringify(finding.fix)}` : ""),
      );
      return [
        "Do this now: settle the reviewer's findings",
        `${quoted(bullets(findings), { author: REVIEWER })}\nIf a finding is mistaken, say why in your summary.`,
      ];
    }
    case "instruction":
      return ["Do this now: the planner has changed your task", cause.text];
    case "comments":
      return [
        "Do this now: make the changes that the user asks for",
        bullets(cause.comments.map((comment) => [formatLocation(comment), comment.text].filter(Boolean).join(": "))),
      ];
  }
}

/** What was read for a pass's brief. */
export interface TaskFiles {
  /** The text of the files that it will work on. */
  excerpts?: string;
  /** The files that have changed since the planner read them. */
  outdated?: string[];
  /** The patch of the work that it is offered. */
  offered?: string;
}

export function taskHandoff(
  state: RunState,
  task: TaskState,
  role: Role,
  promptContext: PromptContext,
  { excerpts, outdated = [], offered }: TaskFiles,
): Handoff {
  const { id, title, description, acceptance, owns, depends_on, verify } = task.spec;
  const others = state.tasks.filter((other) => other !== task);
  const reported = others.filter(({ spec, summary }) => summary && (id === INTEGRATOR || depends_on.includes(spec.id)));
  return {
    task: [
      [`Your role: ${role.name}`, role.instructions],
      [`${id}: ${title}`, description],
      ["It is done when", bullets(acceptance)],
      ["Your earlier work on it is in your copy", task.summary && quoted(task.summary, { summary_of: id })],
      ...task.causes.map((cause) => causeSection(task, cause)),
    ],
    context: [
      ["Contracts and board entries", entriesFor(state, task).map(quotedEntry).join("\n")],
      [
        "Finished work that is in your copy",
        reported.map(({ spec, summary }) => quoted(summary ?? "", { summary_of: spec.id })).join("\n"),
      ],
      [
        "The other tasks",
        bullets(
          others.map(
            ({ spec, status }) => `${spec.id} (${status}): ${spec.title}. Owns ${spec.owns.join(", ") || "nothing"}`,
          ),
        ),
      ],
      ["Files that have changed since the planner read them", nameFiles(outdated, CHANGED_FILES)],
      ["Files as they are in your copy, so you need not read them", excerpts],
      ["What the earlier attempt had written", offered && fenced(truncateMiddle(offered, OFFERED_CHARACTERS), "diff")],
    ],
    constraints: [
      ["Your scope", owns.length > 0 ? bullets(owns) : "You only read, and report in your summary."],
      ["Must pass, and finish runs it for you", verify],
      ["Probes that must pass once all the tasks have merged", probesAsText(state)],
      ["Paths that no task may write", promptContext.protectedGlobs.join(", ")],
      localRules(promptContext, owns.length > 0 ? owns : ["**"]),
    ],
  };
}

/** What a task is told when its conversation goes on: why, and whatever of a fresh brief it does not know. */
export function reopeningHandoff(
  state: RunState,
  task: TaskState,
  fresh: Handoff,
  { changedFiles, isKnown }: { changedFiles: string[]; isKnown(text: string): boolean },
): Handoff {
  const isNews = ([, text]: Section): boolean => Boolean(text && !isKnown(text));
  return {
    task: [
      ["Your earlier work", NEW_COPY],
      ...requestSections(state).filter(isNews),
      ...task.causes.map((cause) => causeSection(task, cause)),
    ],
    context: [
      ["Files that differ from your last copy", nameFiles(changedFiles, CHANGED_FILES)],
      ...fresh.context.filter(isNews),
    ],
    constraints: fresh.constraints.filter(isNews),
  };
}
