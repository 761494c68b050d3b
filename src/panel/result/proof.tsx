import type { VNode } from "preact";
import { compareProbes, type ProbeComparison } from "../../run/state/probes";
import { getProof, listRequirements, type Proof, type Requirement } from "../../run/state/proof";
import { isActive } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { describeEvidence, getChoiceProof, LEVEL_WORDS, STALE_PROOF, summarizeProof } from "../../run/views/proof-text";
import { counted } from "../../run/views/wording";
import { pickedView } from "../app/navigation";
import { isDriven } from "../app/store";
import { Button } from "../ui/button";
import { BAD, GOOD, Icon, IDLE, type Mark, WARN } from "../ui/icon";
import { Disclosure, Paged, Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { ProbeView } from "./probe";
import { getOwnChanges } from "./verdicts";

const NAMED_TESTS = 2;
const LEVEL_MARKS: Record<Proof["level"], Mark> = {
  proven: { icon: "verified-filled", tone: "good" },
  checked: { icon: "check", tone: "quiet" },
  unverified: WARN,
};
const REQUIREMENT_MARKS: Record<Requirement["status"], Mark> = {
  shown: { ...GOOD, label: "shown by evidence" },
  exempt: { icon: "check", tone: "quiet", label: "met" },
  unshown: { ...WARN, label: "no evidence" },
  unmet: { ...BAD, label: "not met" },
  unreviewed: { ...IDLE, label: "not reviewed" },
};

/** With `brief`, the list starts closed unless a requirement lacks evidence. */
function Requirements({ requirements, brief }: { requirements: Requirement[]; brief?: boolean }): VNode | null {
  if (requirements.length === 0) return null;
  const lacking = requirements.filter(({ status }) => status !== "shown" && status !== "exempt").length;
  const summary = (
    <>
      <Icon {...(lacking > 0 ? WARN : GOOD)} />
      <span class="grow">{counted(requirements.length, "requirement")}</span>
      {lacking > 0 && <span class="figure">{lacking} unproven</span>}
    </>
  );
  return (
    <Disclosure summary={summary} open={!brief || lacking > 0}>
      {() => (
        <div class="evidence stack roomy">
          {requirements.map((requirement) => (
            <Remark key={requirement.requirement} mark={REQUIREMENT_MARKS[requirement.status]}>
              <div title={requirement.remark}>
                <Markdown text={requirement.requirement} />
                <p class="quiet small">{describeEvidence(requirement, NAMED_TESTS)}</p>
                {requirement.status !== "shown" && requirement.remark && (
                  <p class="quiet small">The reviewer: {requirement.remark}</p>
                )}
              </div>
            </Remark>
          ))}
        </div>
      )}
    </Disclosure>
  );
}

function Tests({ proof: { tests, import_only } }: { proof: Proof }): VNode | null {
  if (tests.length === 0) return null;
  const summary = (
    <>
      <Icon {...GOOD} />
      <span class="grow">{counted(tests.length, "test")}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => (
        <Paged items={[...new Set(tests)]}>
          {(id) => (
            <p key={id} class="evidence small">
              {id}
              {import_only.includes(id) && (
                <span class="second-line">It failed before only because something could not be imported.</span>
              )}
            </p>
          )}
        </Paged>
      )}
    </Disclosure>
  );
}

/** With `brief`, one pair of screenshots stands for all the probes that prove the change. */
function Probes({ state, brief }: { state: RunState; brief?: boolean }): VNode {
  const comparisons = compareProbes(state);
  const pictured = comparisons.filter(({ verdict, after }) => verdict === "proves" && after?.screenshot);
  const opened = brief ? pictured.slice(0, 1) : pictured;
  const isShown = (one: ProbeComparison): boolean => !brief || one.verdict !== "proves" || opened.includes(one);
  return (
    <>
      {comparisons.filter(isShown).map((comparison) => (
        <ProbeView
          key={comparison.probe.name}
          comparison={comparison}
          index={comparisons.indexOf(comparison)}
          open={comparison.verdict === "fails" || opened.includes(comparison)}
          isReplaying={state.status === "checking" && isDriven()}
        />
      ))}
    </>
  );
}

/** The level and its evidence. While the run goes on there is no level yet, and only the probes are shown. */
export function ProofSection({ state, brief }: { state: RunState; brief?: boolean }): VNode | null {
  if (!state.tasks.some(({ merged }) => merged)) return null;
  const isFinal = !isActive(state.status);
  if (!isFinal && compareProbes(state).length === 0) return null;
  const changes = getOwnChanges(state);
  const choice = changes?.differs ? { checks: changes.chosen_checks, altered: true, differences: [] } : undefined;
  const proof = getProof(state);
  const { level } = getChoiceProof(state, choice);
  const seeAll = proof.tests.length + proof.probes.length > 0 && (
    <Button look="link" onClick={() => pickedView.set("result")}>
      See all
    </Button>
  );
  return (
    <Section title="Proof" remark={isFinal && choice ? "stale" : undefined} tools={brief && seeAll}>
      {isFinal && (
        <Remark mark={LEVEL_MARKS[level]} boxed>
          <p>
            <strong>{LEVEL_WORDS[level]}.</strong> {choice ? STALE_PROOF : summarizeProof(proof)}
          </p>
        </Remark>
      )}
      <div class={isFinal && choice ? "stale-proof" : undefined}>
        <Probes state={state} brief={brief} />
        {isFinal && !brief && <Tests proof={proof} />}
        {isFinal && <Requirements requirements={listRequirements(state, proof)} brief={brief} />}
      </div>
    </Section>
  );
}
