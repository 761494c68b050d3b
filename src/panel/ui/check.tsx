import type { ComponentChildren, VNode } from "preact";
import type { CheckResult } from "../../run/schema/verdicts";
import type { RunState } from "../../run/state/state";
import { describeOutcome } from "../../run/views/verdict-text";
import { durationText } from "../../run/views/wording";
import { send, steer } from "../app/host";
import { isDriven, store } from "../app/store";
import { Button } from "./button";
import { Output } from "./code";
import { BAD, BUSY, GOOD, Icon, IDLE, type Mark, WARN } from "./icon";
import { Disclosure } from "./layout";

const RUNNING: Mark = { ...BUSY, label: "running" };
const NOT_RUN: Mark = { ...IDLE, label: "not run" };
const MARKS: Record<CheckResult["outcome"], Mark> = { passed: GOOD, failed: BAD, not_started: WARN };

/** No change to the code would make it pass. */
export function isStuck({ outcome, blocked_hosts }: CheckResult): boolean {
  return outcome === "not_started" || (outcome === "failed" && blocked_hosts.length > 0);
}

interface Props {
  command: string;
  result?: CheckResult;
  /** Set while the checks that it belongs to are being run. */
  progress?: RunState["checking"];
  /** Said of a check that ran and failed. */
  remark?: string | false;
  /** More remedies. */
  children?: ComponentChildren;
}

/** A check with its outcome, its output, and what the user can do about one that cannot work. */
export function Check({ command, result, progress, remark, children }: Props): VNode {
  const name = <span class="mono grow">{command}</span>;
  if (!result) {
    const isRunning = progress?.running.includes(command) && isDriven();
    const output = isRunning && progress?.running[0] === command ? store.chat?.checkOutput[0]?.text : undefined;
    return (
      <div>
        <div class="line undisclosed">
          <Icon {...(isRunning ? RUNNING : NOT_RUN)} />
          {name}
        </div>
        {output && <Output text={output} />}
      </div>
    );
  }
  const { outcome, blocked_hosts: hosts } = result;
  const stuck = isStuck(result);
  const summary = (
    <>
      <Icon {...(result.skipped ? IDLE : MARKS[outcome])} label={describeOutcome(result)} />
      {name}
      {outcome !== "not_started" && !result.skipped && <span class="figure">{durationText(result.ms)}</span>}
    </>
  );
  return (
    <div data-stuck={stuck || undefined}>
      <Disclosure summary={summary} open={outcome !== "passed"}>
        {() => <Output text={result.output} />}
      </Disclosure>
      {!stuck && outcome === "failed" && remark && <p class="disclosed quiet">{remark}</p>}
      {stuck && (
        <div class="disclosed stack">
          <p>{hosts.length > 0 ? `The sandbox kept it from ${hosts.join(", ")}.` : "It could not start."}</p>
          <div class="buttons">
            {hosts.map((host) => (
              <Button key={host} onClick={() => steer({ type: "allow_host", host })}>
                Allow {host}
              </Button>
            ))}
            <Button label="Opens .crewboard/config.json" onClick={() => send({ type: "open_config" })}>
              Set Test Variables
            </Button>
            {children}
          </div>
        </div>
      )}
    </div>
  );
}
