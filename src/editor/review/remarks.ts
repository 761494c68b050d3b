import type { Proposal } from "../../engine/index";
import type { Finding, Flag } from "../../run/schema/verdicts";
import { currentReview } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { fenced } from "../../run/views/verdict-text";

/** A finding or a flag, as it opens a thread. */
export interface Remark {
  thread: string;
  path: string;
  line: number;
  title: string;
  author: "Reviewer" | "Crewboard";
  message: string;
  markdown: string;
  serious: boolean;
  settled: boolean;
}

export const TAKE_FIX = "crewboard.takeFix";

const FLAG_TITLES: Record<Flag["kind"], string> = {
  data_loss: "May lose data",
  edited_migration: "Edits an existing migration",
  runs_by_itself: "Runs by itself on your machine",
  exposes_secret: "Stops ignoring a secret",
  reserved_name: "Cannot exist on Windows",
  lost_test: "Lost test",
};

/** Markdown that shows the text as it is, but for `code`. With all punctuation escaped, no address becomes a link. */
export function escapeMarkdown(text: string): string {
  const escaped = text.replace(/`[^`\r\n]+`|[!-/:-@[-`{-~]/g, (found) => (found.length > 1 ? found : `\\${found}`));
  return escaped.replace(/\r\n?|\n/g, "  \n");
}

function fixAsMarkdown({ fix }: Finding, index: number, offer: Proposal["fixes"][number] | undefined): string {
  if (!fix) return "";
  const marked = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => `${sign} ${line}`)
      : [];
  const diff = fenced([...marked("-", fix.old_text), ...marked("+", fix.new_text)].join("\n"), "diff");
  const take = `[**Take Fix**](command:${TAKE_FIX}?${encodeURIComponent(`[${index}]`)} "Accept these lines with the fix")`;
  const action = offer?.taken ? "*Fix taken*" : take;
  return `\n\n${diff}\n\n${offer ? action : "This fix does not fit the file, or the file is protected."}`;
}

export function listRemarks(state: RunState, proposal: Proposal): Remark[] {
  const findings = (currentReview(state)?.findings ?? []).map((finding, index): Remark => {
    const { path, line = 1, message, severity } = finding;
    const offer = proposal.fixes.find((fix) => fix.finding === index);
    return {
      thread: `finding ${state.reviews.length} ${index}`,
      path,
      line,
      message,
      author: "Reviewer",
      title: severity === "blocking" ? "Blocking finding" : "Suggestion",
      markdown: escapeMarkdown(message) + fixAsMarkdown(finding, index, offer),
      serious: severity === "blocking",
      settled: offer?.taken ?? false,
    };
  });
  const fixFlags = proposal.fixes.flatMap(({ taken, flags = [] }) => (taken ? flags : []));
  const flags = [...state.flags, ...fixFlags].map(({ path, kind, message }, index): Remark => {
    const line = (proposal.files.find((file) => file.path === path)?.hunks[0]?.headLine ?? 0) + 1;
    return {
      thread: `flag ${index} ${kind} ${path}`,
      path,
      line,
      message,
      author: "Crewboard",
      title: FLAG_TITLES[kind],
      markdown: escapeMarkdown(message),
      serious: true,
      settled: false,
    };
  });
  return [...findings, ...flags];
}
