import type { VNode } from "preact";
import type { Changes } from "../../run/protocol/panel-messages";
import { REVIEWER } from "../../run/schema/agents";
import type { CheckResult, Finding } from "../../run/schema/verdicts";
import { failedBefore } from "../../run/state/evidence";
import { checkResults, isActive, isUnderReview, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { whyUnverified } from "../../run/views/outcome";
import { describeFailures } from "../../run/views/proof-text";
import { formatLocation } from "../../run/views/verdict-text";
import { counted } from "../../run/views/wording";
import { runCommand, send } from "../app/host";
import { showAgent } from "../app/navigation";
import { store } from "../app/store";
import { reviewerProgress } from "../tasks/progress";
import { Button } from "../ui/button";
import { Check } from "../ui/check";
import { Diff } from "../ui/code";
import { BAD, GOOD, Icon, WARN } from "../ui/icon";
import { Disclosure, Paged, Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";

/** The open proposal may be an earlier turn's. */
export function getOwnChanges({ id }: RunState): Changes | undefined {
  return store.changes?.run === id ? store.changes : undefined;
}

function describeHistory(state: RunState, result: CheckResult | undefined, index: number): string | false {
  const failures = result ? describeFailures(result, checkResults(state, state.base?.tree)?.[index]) : [];
  return failures.join(" ") || (failedBefore(state, index) && "It failed before this run too.");
}

export function Checks({ state }: { state: RunState }): VNode {
  const commands = listChecks(state);
  const changes = getOwnChanges(state);
  const active = isActive(state.status);
  const built = state.head?.tree !== state.base?.tree || !active;
  const whole = built ? checkResults(state, state.head?.tree) : undefined;
  const altered = !active && changes?.differs;
  const results = (altered && changes.chosen_checks) || whole;
  const stale = altered && !changes.chosen_checks && commands.length > 0;
  const unverified = !results?.length && (!active || commands.length === 0) && whyUnverified(state);
  const progress = !results && state.checking?.tree === state.head?.tree ? state.checking : undefined;
  const runningSetup = progress?.running.find((command) => !commands.includes(command));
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
      {runningSetup && <Check command={runningSetup} progress={progress} />}
      {commands.map((command, index) => (
        <Check
          key={command}
          command={command}
          result={results?.[index] ?? progress?.results.find((result) => result.command === command)}
          progress={progress}
          remark={describeHistory(state, results?.[index], index)}
        />
      ))}
    </Section>
  );
}

interface FindingProps {
  finding: Finding;
  index: number;
  /** Set if its fix can be taken. */
  offered?: Changes["fixes"][number];
}

function FindingView({ finding, index, offered }: FindingProps): VNode {
  const { path, line, severity, message, fix } = finding;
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

/** With `brief`, an approval is one line that opens. */
export function Review({ state, brief }: { state: RunState; brief?: boolean }): VNode {
  const review = state.reviews.at(-1);
  if (isUnderReview(state) && (!review || review.stale)) {
    const { mark, line } = reviewerProgress(state);
    return (
      <Section title="Review">
        <button type="button" class="line undisclosed" title={line} onClick={() => showAgent(REVIEWER)}>
          <Icon {...mark} />
          <span class="clipped grow">{line}</span>
        </button>
      </Section>
    );
  }
  if (!review)
    return (
      <Section title="Review">
        <p class="quiet">
          {isActive(state.status) ? "The reviewer's verdict comes after the checks." : "Not reviewed."}
        </p>
      </Section>
    );
  const { approved, score, summary, findings, stale } = review;
  const fixes = stale || isActive(state.status) ? [] : (getOwnChanges(state)?.fixes ?? []);
  const verdict = (
    <>
      <Icon {...(approved ? GOOD : WARN)} />
      <span class="grow">
        {approved ? "Approved" : "Not approved"}, {score}/10
      </span>
      {findings.length > 0 && <span class="figure">{counted(findings.length, "finding")}</span>}
    </>
  );
  return (
    <Section title="Review" remark={stale ? "of an earlier version" : undefined}>
      <Disclosure summary={verdict} open={!(brief && approved)}>
        {() => (
          <>
            <Markdown text={summary} />
            <Paged items={[...findings.entries()]}>
              {([index, finding]) => (
                <FindingView
                  key={index}
                  finding={finding}
                  index={index}
                  offered={fixes.find((fix) => fix.finding === index)}
                />
              )}
            </Paged>
          </>
        )}
      </Disclosure>
    </Section>
  );
}
