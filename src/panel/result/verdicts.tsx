import type { VNode } from "preact";
import type { Finding } from "../../run/schema/verdicts";
import { checkResults, failedBefore, isActive, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { listRequirements, whyUnverified } from "../../run/views/outcome";
import { formatLocation } from "../../run/views/verdict-text";
import { runCommand, send } from "../app/host";
import { isWorking } from "../app/status";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { Check } from "../ui/check";
import { Diff } from "../ui/code";
import { BAD, BUSY, GOOD, IDLE, WARN } from "../ui/icon";
import { Paged, Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";

export function Checks({ state }: { state: RunState }): VNode {
  const commands = listChecks(state);
  const { changes } = store;
  const active = isActive(state.status);
  const built = state.head?.tree !== state.base?.tree || !active;
  const whole = built ? checkResults(state, state.head?.tree) : undefined;
  const altered = !active && changes?.differs;
  const results = (altered && changes.chosen_checks) || whole;
  const stale = altered && !changes.chosen_checks && commands.length > 0;
  const unverified = !results?.length && (!active || commands.length === 0) && whyUnverified(state);
  const checking = state.status === "checking" && isWorking(state);
  return (
    <Section
      title="Checks"
      remark={altered && commands.length > 0 ? (stale ? "stale" : "on what you chose") : undefined}
    >
      {(stale || unverified) && (
        <Remark mark={WARN} boxed>
          <p>
            {unverified ||
              "These results are for the proposal as it was made, not for your folder with what you chose."}
          </p>
          {changes && commands.length > 0 && (
            <div class="buttons">
              <Button onClick={() => runCommand("runChecks")}>Run Checks</Button>
            </div>
          )}
        </Remark>
      )}
      {commands.map((command, index) => (
        <Check
          key={command}
          command={command}
          result={results?.[index]}
          pending={checking ? { ...BUSY, label: "running" } : { ...IDLE, label: "not run" }}
          remark={failedBefore(state, index) && "It failed before this run too."}
        />
      ))}
    </Section>
  );
}

function FindingView({ finding, index, current }: { finding: Finding; index: number; current: boolean }): VNode {
  const { path, line, severity, message, fix } = finding;
  const offered = current ? store.changes?.fixes.find((one) => one.finding === index) : undefined;
  const marked = (mark: string, text: string): string[] =>
    text
      .trimEnd()
      .split("\n")
      .map((one) => mark + one);
  return (
    <Remark
      mark={
        severity === "blocking" ? { ...BAD, label: severity } : { icon: "lightbulb", tone: "quiet", label: severity }
      }
    >
      <Button look="link" onClick={() => send({ type: "review", path, line })}>
        {formatLocation(finding)}
      </Button>
      <Markdown text={message} />
      {fix && offered && (
        <>
          <Diff lines={[...marked("-", fix.old_text), ...marked("+", fix.new_text)]} />
          <div class="buttons">
            <Button disabled={offered.taken} onClick={() => send({ type: "take_fix", finding: index })}>
              {offered.taken ? "Fix Taken" : "Take the Fix"}
            </Button>
          </div>
        </>
      )}
    </Remark>
  );
}

export function Review({ state }: { state: RunState }): VNode {
  const review = state.reviews.at(-1);
  if (!review)
    return (
      <Section title="Review">
        <p class="quiet">
          {isActive(state.status) ? "The reviewer starts once the checks have run." : "Not reviewed."}
        </p>
      </Section>
    );
  const { approved, score, summary, findings, stale } = review;
  return (
    <Section title="Review" remark={stale ? "of an earlier version" : undefined}>
      <div class="stack roomy">
        <Remark mark={approved ? GOOD : WARN}>
          <p>
            {approved ? "Approved" : "Not approved"}, {score}/10
          </p>
          <Markdown text={summary} />
        </Remark>
        <Paged items={[...findings.entries()]}>
          {([index, finding]) => (
            <FindingView key={index} finding={finding} index={index} current={!stale && !isActive(state.status)} />
          )}
        </Paged>
      </div>
    </Section>
  );
}

export function Requirements({ state }: { state: RunState }): VNode | null {
  const requirements = listRequirements(state);
  if (requirements.length === 0) return null;
  const judged = requirements.some(({ met }) => met !== undefined);
  const remark = judged
    ? `${requirements.filter(({ met }) => met).length} of ${requirements.length} met`
    : "not reviewed";
  return (
    <Section title="Requirements" remark={remark}>
      <div class="stack roomy">
        {requirements.map(({ requirement, met, evidence }) => (
          <Remark
            key={requirement}
            mark={
              met === undefined
                ? { ...IDLE, label: "not reviewed" }
                : met
                  ? { ...GOOD, label: "met" }
                  : { ...BAD, label: "not met" }
            }
          >
            <div>
              <Markdown text={requirement} />
              {evidence && <p class="quiet small">{evidence}</p>}
            </div>
          </Remark>
        ))}
      </div>
    </Section>
  );
}
