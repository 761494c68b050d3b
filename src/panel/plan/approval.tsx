import type { VNode } from "preact";
import { PLAN_ANSWERS } from "../../run/schema/asks";
import { checkResults, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { steer } from "../app/host";
import { pickedView } from "../app/navigation";
import { persisted } from "../app/persisted";
import { Button } from "../ui/button";
import { isStuck } from "../ui/check";
import { Say } from "../ui/fields";
import { BAD, WARN } from "../ui/icon";
import { Remark } from "../ui/layout";
import { findFaults, getDraft, revert, save } from "./draft";

const feedback = persisted("feedback", "");

function showStuckCheck(): void {
  pickedView.set("plan");
  requestAnimationFrame(() => {
    const check = document.querySelector("[data-stuck]");
    check?.querySelector("button")?.focus();
    check?.scrollIntoView({ block: "nearest" });
  });
}

export function Approval({ state }: { state: RunState }): VNode {
  const draft = getDraft(state);
  const faults = draft ? findFaults(state, draft) : [];

  async function answer(text: string): Promise<boolean> {
    const ask = openAsks(state).find(({ kind }) => kind === "plan");
    if (!ask || !(await steer({ type: "answer", id: ask.id, answer: text }))) return false;
    revert();
    pickedView.set(undefined);
    return true;
  }
  const saveAndAnswer = async (text: string): Promise<boolean> => (await save(state)) && answer(text);

  return (
    <div class="approval">
      <div role="status" class="faults">
        {faults[0] && (
          <Remark mark={BAD}>
            <p>
              {faults[0].message} {faults.length > 1 && `And ${counted(faults.length - 1, "more fault")}.`}
            </p>
          </Remark>
        )}
        {!faults[0] && checkResults(state, state.head?.tree)?.some(isStuck) && (
          <Remark mark={WARN}>
            <Button look="link" onClick={showStuckCheck}>
              A check cannot work yet
            </Button>
          </Remark>
        )}
      </div>
      {faults.length === 0 && <Say label="Tell the planner what to change" draft={feedback} onSend={saveAndAnswer} />}
      <div class="buttons">
        <Button look="primary" disabled={faults.length > 0} onClick={() => saveAndAnswer(PLAN_ANSWERS.approve)}>
          Approve
        </Button>
        {faults.length > 0 ? (
          <Button label="Goes back to the last plan without a fault" onClick={revert}>
            Revert
          </Button>
        ) : (
          <Button onClick={() => answer(PLAN_ANSWERS.discard)}>Discard</Button>
        )}
      </div>
    </div>
  );
}
