import { listUnheardMessages } from "../board/news";
import { quoted, quotedEntry, quotedMessage } from "../board/quote";
import { REVIEWER } from "../run/schema/agents";
import type { ShownWork } from "../run/schema/events";
import { EVERYONE, USER } from "../run/schema/plan";
import type { Flag } from "../run/schema/verdicts";
import {
  allTasks,
  checkResults,
  isCritique,
  isEvidenceUntold,
  isOpen,
  isVerdictDue,
  listChecks,
} from "../run/state/queries";
import type { RunState, TaskState } from "../run/state/state";
import { describeTests, getChoiceProof, nameTests } from "../run/views/proof-text";
import { describeRewrites, fenced, findingAsText } from "../run/views/verdict-text";
import { escapeTags } from "../text/marks";
import { truncateMiddle } from "../text/truncate";
import { bullets, type Handoff, type Section, sections } from "./handoff";
import { probeEvidenceAsText, probesAsText } from "./probe-brief";
import {
  checkReport,
  laterWordsSection,
  localRules,
  NAMED_TESTS,
  type PromptContext,
  planSections,
  requestSections,
} from "./prompt-context";

export interface ReviewedChanges {
  patch: string;
  files: string[];
  flags: Flag[];
  /** How many characters of the patch fit. */
  room: number;
}

const CRITIQUE =
  "The developer's own, and they read your findings themselves. There is no plan: judge the diff by what it sets out to do. Give each finding its line, and a fix where a few lines settle it.";
const STILL_CHECKING =
  "Crewboard runs them beside your review, so do not run them. Review as if they pass, and the new tests and the probes fail without the change. You are given their results when they are in, so do not wait. There are no pictures yet, so look at a changed page yourself.";
const LATER_WORK =
  "The tasks have ended. The diff below holds only what has changed since you saw the work, and your copy has it too.";
const LOCKFILE = /^diff --git .*(\.lock|-lock\.(json|yaml)|go\.sum)"?\n/;
const LOCKFILE_CHARACTERS = 600;

/** Short files stay whole, and the long ones share what room is left. */
function boundedPatch(patch: string, characters: number): string {
  const files = patch
    .split(/^(?=diff --git )/m)
    .map((file) => (LOCKFILE.test(file) ? truncateMiddle(file, LOCKFILE_CHARACTERS) : file));
  let room = characters;
  let left = files.length;
  let share = characters;
  for (const length of files.map((file) => file.length).sort((a, b) => a - b)) {
    share = Math.max(300, Math.floor(room / left));
    left--;
    if (length > share) break;
    room -= length;
  }
  return truncateMiddle(files.map((file) => truncateMiddle(file, share)).join(""), characters);
}

function describeStanding({ status, stop }: TaskState): string {
  if (status === "done") return "";
  if (status === "running") return " It is trying what it has written, and you will be told if it changes anything.";
  return ` This task is ${status}, so do not report its missing part. ${stop?.message ?? ""}`;
}

function taskAsText(task: TaskState): string {
  const { spec, summary } = task;
  return [
    `### ${spec.id}: ${spec.title}.${describeStanding(task)}`,
    bullets(spec.acceptance),
    summary && quoted(summary, { summary_of: spec.id }),
  ]
    .filter(Boolean)
    .join("\n");
}

function describeUnchecked({ recipe }: PromptContext): string {
  const known = recipe.checks?.length ? ` The project's own are: ${recipe.checks.join("; ")}.` : "";
  return `None has run, so nothing has been verified.${known}`;
}

function comingEvidenceSections(state: RunState, promptContext: PromptContext): Section[] {
  if (listChecks(state).length > 0) return [["Checks and probes", STILL_CHECKING]];
  return [
    ["Checks", describeUnchecked(promptContext)],
    ["The probes' results", STILL_CHECKING],
  ];
}

function evidenceSections(state: RunState, promptContext: PromptContext): Section[] {
  const results = checkResults(state, state.head?.tree) ?? [];
  const proof = getChoiceProof(state);
  return [
    ["Checks", checkReport(results, checkResults(state, state.base?.tree)) || describeUnchecked(promptContext)],
    [
      "Proof: what Crewboard found by running the tests on the code as it was",
      describeTests(proof, NAMED_TESTS).join("\n") ||
        (proof.level !== "unverified" && "No test fails without the change."),
    ],
    ["Tests that passed before, and are now gone or skipped", nameTests(proof.lost_tests, NAMED_TESTS)],
    ["Proof: what Crewboard found by replaying the probes. The pictures are of the result", probeEvidenceAsText(state)],
  ];
}

/** What the tasks have said, and what was said to them. */
function teamSections(state: RunState): Section[] {
  const unread = new Set(
    state.tasks
      .filter((task) => !isOpen(task))
      .flatMap(({ spec }) => listUnheardMessages(state, spec.id).map(({ index }) => index)),
  );
  const told = state.messages.filter(({ from, to }, index) =>
    from === USER ? to !== EVERYONE && to !== REVIEWER : unread.has(index),
  );
  const tasks = allTasks(state).filter(({ pass, status }) => pass > 0 || status !== "done");
  const contracts = state.board.filter(({ contract }) => contract);
  return [
    ["Tasks, with their acceptance criteria and their own summaries", tasks.map(taskAsText).join("\n\n")],
    ["Contracts", contracts.map(quotedEntry).join("\n")],
    ["The user's notes to tasks, and messages that came too late for their task", told.map(quotedMessage).join("\n")],
  ];
}

function probeSections(state: RunState): Section[] {
  return [
    ["Probes", probesAsText(state)],
    [
      "Rewritten or removed since they were handed in, so see that they were not weakened",
      escapeTags(state.probing.altered.join("; ")),
    ],
  ];
}

function changeSections({ rewrites }: RunState, { patch, room, flags }: ReviewedChanges): Section[] {
  return [
    ["Changed by the setup or a check, and not by an agent", describeRewrites(rewrites)],
    ["Flagged by Crewboard for a close look", bullets(flags.map(({ path, message }) => `${path}: ${message}`))],
    [
      "The diff; where it is cut, read the file",
      patch ? fenced(boundedPatch(patch, room), "diff") : "Nothing was changed.",
    ],
  ];
}

export function reviewHandoff(state: RunState, promptContext: PromptContext, changes: ReviewedChanges): Handoff {
  const earlier = state.reviews.at(-1)?.findings.filter(({ severity }) => severity === "blocking") ?? [];
  return {
    task: [
      ...requestSections(state),
      ["Whose work this is", isCritique(state) && CRITIQUE],
      ...planSections(state),
      ["The last review sent these back; see whether they are settled", bullets(earlier.map(findingAsText))],
    ],
    context: [
      ...teamSections(state),
      ...probeSections(state),
      ...(isVerdictDue(state) ? evidenceSections(state, promptContext) : comingEvidenceSections(state, promptContext)),
      ...changeSections(state, changes),
    ],
    constraints: [localRules(promptContext, changes.files)],
  };
}

function laterWorkSections(state: RunState, shown: ShownWork, changes: ReviewedChanges): Section[] {
  return [
    ["The work has changed", LATER_WORK],
    laterWordsSection(state),
    ...teamSections(state),
    ...(shown.edition === state.probing.edition ? [] : probeSections(state)),
    ...changeSections(state, changes),
  ];
}

/** For a reviewer that began early. `changes` are those since what it was shown, if the work has moved on. */
export function reviewUpdate(
  state: RunState,
  promptContext: PromptContext,
  shown: ShownWork,
  changes?: ReviewedChanges,
): string {
  return sections([
    ...(changes ? [...laterWorkSections(state, shown, changes), localRules(promptContext, changes.files)] : []),
    ...(isEvidenceUntold(state) ? evidenceSections(state, promptContext) : []),
  ]);
}
