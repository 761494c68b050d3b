import type { ProbeResult } from "../schema/probes";
import { compareProbes, type ProbeComparison } from "../state/probes";
import { getProof, listRequirements, type Requirement } from "../state/proof";
import type { RunState } from "../state/state";
import type { ChoiceStatus } from "./choice-text";
import { code, list, paragraphs, prose, section, table } from "./markdown";
import { describeProbe, describeResponse, nameScreenshot, SIDE_WORDS, SIDES, type Side } from "./probe-text";
import {
  describeEvidence,
  describeTests,
  getChoiceProof,
  isProofStale,
  LEVEL_WORDS,
  STALE_PROOF,
  summarizeProof,
} from "./proof-text";

const CELL_CHARACTERS = 200;

function renderRequirement(requirement: Requirement): string {
  const { status, remark } = requirement;
  const isMet = status !== "unmet" && status !== "unreviewed";
  const details = [describeEvidence(requirement), ...(remark ? [`The reviewer: ${remark}`] : [])];
  return [`[${isMet ? "x" : " "}] ${prose(requirement.requirement)}`, ...details.map(prose)].join("\n  - ");
}

function listObservations(result: ProbeResult | undefined): string[] {
  const lines = [...(result?.responses.map(describeResponse) ?? []), ...(result?.errors ?? [])];
  return lines.map((line) => code(line.length > CELL_CHARACTERS ? `${line.slice(0, CELL_CHARACTERS)}…` : line));
}

function renderProbe(comparison: ProbeComparison, index: number, screenshots: string | undefined): string {
  function listCells(side: Side): string[] {
    const hasPicture = screenshots !== undefined && comparison[side]?.screenshot;
    const address = encodeURI(`${screenshots?.replaceAll("\\", "/")}/${nameScreenshot(index, side)}`);
    return [hasPicture ? `![${SIDE_WORDS[side]}](<${address}>)` : "", ...listObservations(comparison[side])];
  }
  const columns = SIDES.map(listCells);
  const length = Math.max(...columns.map((cells) => cells.length));
  const rows = Array.from({ length }, (_, at) => columns.map((cells) => cells[at] ?? ""));
  return paragraphs([
    `### ${prose(comparison.probe.name)}`,
    prose(describeProbe(comparison)),
    table(
      SIDES.map((side) => SIDE_WORDS[side]),
      rows.filter((cells) => cells.some(Boolean)),
    ),
  ]);
}

/** The report's opening. `screenshots` is the folder in which they were saved. */
export function renderProof(state: RunState, choice?: ChoiceStatus, screenshots?: string): string {
  const { level } = getChoiceProof(state, choice);
  const proof = getProof(state);
  const summary = isProofStale(state, choice) ? STALE_PROOF : summarizeProof(proof);
  const probes = compareProbes(state).map((comparison, index) => renderProbe(comparison, index, screenshots));
  return paragraphs([
    `**${LEVEL_WORDS[level]}.** ${prose(summary)}`.trimEnd(),
    prose(state.plan?.summary ?? ""),
    section("Requirements", list(listRequirements(state, proof).map(renderRequirement))),
    section("Evidence", paragraphs([...describeTests(proof).map(prose), ...probes])),
  ]);
}
