import { posix } from "node:path";
import { defineTool } from "../../agent/tool";
import { refuseIfNoteIsUnread } from "../../board/news";
import { bullets } from "../../roles/handoff";
import { Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { listUnjudged, Review } from "../../run/schema/verdicts";
import { compareProbes } from "../../run/state/probes";
import { getProof, listRequirements } from "../../run/state/proof";
import { checkResults, isEvidenceUntold, isReviewerBehind, isVerdictDue, isVerified } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { restoreTags } from "../../text/marks";
import { refuseMasks } from "../../text/masks";
import type { Environment } from "../agents/environment";
import type { ReadAccess } from "../agents/read-access";
import { getHead } from "../jobs/head";

export type Reviewer = Environment & ReadAccess;

/** A 401 or a 404 is often just what a probe is about. */
const CRASH = /^Uncaught |: 5\d\d$/;

function hasProbeSurprise(state: RunState, { requirements }: Review): boolean {
  const cited = requirements.flatMap(({ probes = [] }) => probes);
  return compareProbes(state).some(({ probe, before, after, verdict }) => {
    const hasNewCrash = after?.errors.some((error) => CRASH.test(error) && !before?.errors.includes(error));
    const isSound = verdict === "proves" || (verdict === "passes" && !cited.includes(probe.name));
    return hasNewCrash || !isSound;
  });
}

/** Whether the checks and the probes came out as a reviewer that began beside them was told to assume. */
function isAsAssumed(state: RunState, review: Review): boolean {
  const results = checkResults(state, state.head?.tree) ?? [];
  if (results.length > 0 && !isVerified(state, results)) return false;
  if (hasProbeSurprise(state, review)) return false;
  const proof = getProof(state);
  const hasEvidence = proof.tests.length + proof.probes.length > 0;
  const cites = (verdict?: Review["requirements"][number]): boolean =>
    Boolean(verdict?.tests?.length || verdict?.probes?.length);
  const isMistaken = listRequirements(state, proof, review.requirements).some(
    ({ status }, at) => status === "unshown" && cites(review.requirements[at]),
  );
  const lost = [...proof.lost_tests, ...proof.lost_probes];
  return lost.length === 0 && hasEvidence && !isMistaken;
}

export const submitReview = defineTool({
  name: "submit_review",
  description: "Hand in your review. The score is from 1 to 10.",
  input: Review,
  label: () => "Giving its verdict, once all else has ended",
  async run(given, { journal: { state } }: Reviewer, call) {
    refuseMasks(JSON.stringify(given.findings.map(({ fix }) => fix)), "a fix");
    const unjudged = listUnjudged(state.plan?.requirements ?? [], given.requirements);
    if (unjudged.length > 0)
      throw new Refusal(
        `The review was not taken. Say in \`requirements\` whether each of these is met too:\n${bullets(unjudged)}`,
      );
    await call.until(() => isVerdictDue(state));
    if (isReviewerBehind(state))
      throw new Refusal("Not taken: the work has changed since you saw it. Submit your review again.");
    if (isEvidenceUntold(state) && !isAsAssumed(state, given))
      throw new Refusal("Not taken: the checks have ended, and not as you assumed. Submit your review again.");
    refuseIfNoteIsUnread(state, call.agent);
    const findings = given.findings.map((finding) => ({
      ...finding,
      fix: finding.fix && { old_text: restoreTags(finding.fix.old_text), new_text: restoreTags(finding.fix.new_text) },
      path: posix.normalize(finding.path.replaceAll("\\", "/")),
    }));
    const faultless =
      findings.every(({ severity }) => severity !== "blocking") && given.requirements.every(({ met }) => met);
    const review = { ...given, findings, approved: given.approved && faultless && given.score >= LIMITS.approvalScore };
    const { tree } = getHead(state);
    return call.conclude([{ type: "review_submitted", tree, review }], { text: "The review is in.", ends: true });
  },
});
