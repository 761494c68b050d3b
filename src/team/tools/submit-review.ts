import { posix } from "node:path";
import { defineTool } from "../../agent/tool";
import { refuseIfNoteIsUnread } from "../../board/news";
import { bullets } from "../../roles/handoff";
import { Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { listUnjudged, Review } from "../../run/schema/verdicts";
import { restoreTags } from "../../text/marks";
import { refuseMasks } from "../../text/masks";
import type { Environment } from "../agents/environment";
import type { ReadAccess } from "../agents/read-access";

export interface Reviewer extends Environment, ReadAccess {
  /** The tree under review. */
  tree: string;
}

export const submitReview = defineTool({
  name: "submit_review",
  description: "Hand in your review. The score is from 1 to 10.",
  input: Review,
  label: () => "Submitting the review",
  run(given, { journal: { state }, tree }: Reviewer, call) {
    refuseMasks(JSON.stringify(given.findings.map(({ fix }) => fix)), "a fix");
    const unjudged = listUnjudged(state.plan?.requirements ?? [], given.requirements);
    if (unjudged.length > 0)
      throw new Refusal(
        `The review was not taken. Say in \`requirements\` whether each of these is met too:\n${bullets(unjudged)}`,
      );
    refuseIfNoteIsUnread(state, call.agent);
    const findings = given.findings.map((finding) => ({
      ...finding,
      fix: finding.fix && { old_text: restoreTags(finding.fix.old_text), new_text: restoreTags(finding.fix.new_text) },
      path: posix.normalize(finding.path.replaceAll("\\", "/")),
    }));
    const faultless =
      findings.every(({ severity }) => severity !== "blocking") && given.requirements.every(({ met }) => met);
    const review = { ...given, findings, approved: given.approved && faultless && given.score >= LIMITS.approvalScore };
    return call.conclude([{ type: "review_submitted", tree, review }], { text: "The review is in.", ends: true });
  },
});
