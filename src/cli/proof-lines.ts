import { join } from "node:path";
import { compareProbes } from "../run/state/probes";
import { getProof, listRequirements } from "../run/state/proof";
import type { RunState } from "../run/state/state";
import type { ChoiceStatus } from "../run/views/choice-text";
import { describeProbe, SCREENSHOT_PAGE } from "../run/views/probe-text";
import {
  describeEvidence,
  describeTests,
  getChoiceProof,
  isProofStale,
  LEVEL_WORDS,
  nameTests,
  STALE_PROOF,
  summarizeProof,
} from "../run/views/proof-text";
import { indented, type Output, plain } from "./output";

const NAMED_TESTS = 3;

/** The level, and what it rests on. `screenshots` is the folder in which they were saved. */
export function proofLines(state: RunState, to: Output, choice?: ChoiceStatus, screenshots?: string): string[] {
  const { level } = getChoiceProof(state, choice);
  const heading = to.paint(level === "proven" ? "green" : "yellow", `${LEVEL_WORDS[level]}.`);
  if (isProofStale(state, choice)) return [`${heading} ${STALE_PROOF}`];
  const proof = getProof(state);
  const requirements = listRequirements(state, proof).flatMap((requirement) => [
    indented(requirement.requirement),
    indented(describeEvidence(requirement, NAMED_TESTS), "    "),
  ]);
  const others = compareProbes(state).filter(({ verdict }) => verdict !== "proves");
  const probes = [
    ...(proof.probes.length > 0
      ? [`Probes that failed without the change, and passed with it: ${nameTests(proof.probes)}.`]
      : []),
    ...others.map((other) => `Probe “${other.probe.name}”: ${describeProbe(other)}`),
  ];
  const pictures = screenshots ? [`Screenshots, before and after: ${join(screenshots, SCREENSHOT_PAGE)}`] : [];
  return [
    `${heading} ${plain(summarizeProof(proof))}`.trimEnd(),
    ...requirements,
    ...[...probes, ...describeTests(proof, NAMED_TESTS), ...pictures].map((line) => indented(line)),
  ];
}
