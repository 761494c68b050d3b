import type { VNode } from "preact";
import { PLANNER } from "../../run/schema/agents";
import type { RunState } from "../../run/state/state";
import type { Chat, ChatStep } from "../../run/views/chat";
import { counted } from "../../run/views/wording";
import { showAgent } from "../app/navigation";
import { isWorking } from "../app/status";
import { plannerProgress } from "../tasks/progress";
import { toolMark } from "../tasks/steps";
import { Button } from "../ui/button";
import { Output } from "../ui/code";
import { BAD, Icon } from "../ui/icon";
import { Disclosure } from "../ui/layout";
import { Reply } from "./messages";

function StepLine({ name, label, outcome }: ChatStep): VNode {
  return (
    <>
      <Icon {...(outcome === "failed" ? { ...BAD, label: "failed" } : toolMark(name))} />
      <span class="clipped grow" title={label}>
        {label}
      </span>
    </>
  );
}

/** The planner's calls between two things that were said, as one line that opens. */
export function Steps({ count, steps }: { count: number; steps: ChatStep[] }): VNode | null {
  const ended = steps.filter(({ outcome }) => outcome !== "running");
  const last = ended.at(-1);
  if (!last) return null;
  const before = count - (steps.length - ended.length) - 1;
  const summary = (
    <>
      <StepLine {...last} />
      {before > 0 && <span class="figure">+{counted(before, "step")}</span>}
    </>
  );
  return (
    <div class="steps" aria-live="off">
      <Disclosure summary={summary}>
        {() => (
          <>
            {ended.map((step) => (
              <div key={step.call} class="step">
                <StepLine {...step} />
              </div>
            ))}
            <Button look="link" onClick={() => showAgent(PLANNER)}>
              Show edits and output
            </Button>
          </>
        )}
      </Disclosure>
    </div>
  );
}

/** What the planner is writing or doing at this moment. */
export function Activity({ state, live }: { state: RunState; live: Chat["live"] }): VNode | null {
  if (!state.planner.awake || !isWorking(state)) return null;
  const { mark, line } = plannerProgress(state);
  const words = live.filter(({ kind }) => kind === "text" || kind === "answer");
  const output = live.find(({ kind }) => kind === "output");
  return (
    <>
      {words.map(({ kind, text }) => (
        <Reply key={kind} text={text} />
      ))}
      <div class="step activity">
        <Icon {...mark} />
        <span class="clipped grow" title={line}>
          {words.length > 0 ? "Writing" : line}
        </span>
      </div>
      {output && <Output text={output.text} />}
    </>
  );
}
