import { listUnheardMessages } from "../board/news";
import { quoted, quotedEntry, quotedMessage } from "../board/quote";
import { REVIEWER } from "../run/schema/agents";
import { EVERYONE, USER } from "../run/schema/plan";
import { allTasks, checkResults, isCritique } from "../run/state/queries";
import type { RunState, TaskState } from "../run/state/state";
import { describeTests, getChoiceProof, nameTests } from "../run/views/proof-text";
import { describeRewrites, fenced, findingAsText } from "../run/views/verdict-text";
import { escapeTags } from "../text/marks";
import { truncateMiddle } from "../text/truncate";
import { bullets, type Handoff, type Section } from "./handoff";
import { probeEvidenceAsText, probesAsText } from "./probe-brief";
import {
  checkReport,
  localRules,
  NAMED_TESTS,
  type PromptContext,
  planSections,
  requestSections,
} from "./prompt-context";

const CRITIQUE =
  "The developer's own, and they read your findings themselves. There is no plan: judge the diff by what it sets out to do. Give each finding its line, and a fix where a few lines settle it.";
const STILL_CHECKING: Section = [
  "Checks and probes",
  "They are running now, so do not run them. Review as if they pass, and the new tests and the probes fail without the change. If that turns out otherwise, submit_review tells you. There are no pictures yet, so look at a changed page yourself.",
];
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

function taskAsText({ spec, status, summary, stop }: TaskState): string {
  const outcome =
    status === "done" ? "" : ` This task is ${status}, so do not report its missing part. ${stop?.message ?? ""}`;
  return [
    `### ${spec.id}: ${spec.title}.${outcome}`,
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

export function evidenceSections(state: RunState, promptContext: PromptContext): Section[] {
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

export function reviewHandoff(
  state: RunState,
  promptContext: PromptContext,
  diff: { patch: string; files: string[]; room: number },
): Handoff {
  const unread = new Set(
    state.tasks.flatMap(({ spec }) => listUnheardMessages(state, spec.id).map(({ index }) => index)),
  );
  const told = state.messages.filter(({ from, to }, index) =>
    from === USER ? to !== EVERYONE && to !== REVIEWER : unread.has(index),
  );
  const earlier = state.reviews.at(-1)?.findings.filter(({ severity }) => severity === "blocking") ?? [];
  return {
    task: [
      ...requestSections(state),
      ["Whose work this is", isCritique(state) && CRITIQUE],
      ...planSections(state),
      ["The last review sent these back; see whether they are settled", bullets(earlier.map(findingAsText))],
    ],
    context: [
      [
        "Tasks, with their acceptance criteria and their own summaries",
        allTasks(state)
          .filter(({ pass, status }) => pass > 0 || status !== "done")
          .map(taskAsText)
          .join("\n\n"),
      ],
      [
        "Contracts",
        state.board
          .filter(({ contract }) => contract)
          .map(quotedEntry)
          .join("\n"),
      ],
      ["The user's notes to tasks, and messages that came too late for their task", told.map(quotedMessage).join("\n")],
      ["Probes", probesAsText(state)],
      [
        "Rewritten or removed since they were handed in, so see that they were not weakened",
        escapeTags(state.probing.altered.join("; ")),
      ],
      ...(state.status === "checking" ? [STILL_CHECKING] : evidenceSections(state, promptContext)),
      ["Changed by the setup or a check, and not by an agent", describeRewrites(state.rewrites)],
      ["Flagged by Crewboard for a close look", bullets(state.flags.map(({ path, message }) => `${path}: ${message}`))],
      [
        "The diff; where it is cut, read the file",
        diff.patch ? fenced(boundedPatch(diff.patch, diff.room), "diff") : "Nothing was changed.",
      ],
    ],
    constraints: [localRules(promptContext, diff.files)],
  };
}
