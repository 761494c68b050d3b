import type { VNode } from "preact";
import { PLAN_ANSWERS } from "../../run/schema/asks";
import { checkResults, getTrialVersion, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { awaitsApproval } from "../../run/views/phase";
import { counted } from "../../run/views/wording";
import { runCommand, steer } from "../app/host";
import { pickedView } from "../app/navigation";
import { store } from "../app/store";
import { requestFocus } from "../composer/draft";
import { Button } from "../ui/button";
import { isStuck } from "../ui/check";
import { BAD, WARN } from "../ui/icon";
import { Remark } from "../ui/layout";
import { editing, findFaults, revert } from "./draft";

function showStuckCheck(): void {
  pickedView.set("plan");
  requestAnimationFrame(() => {
    const check = document.querySelector("[data-stuck]");
    check?.querySelector("button")?.focus();
    check?.scrollIntoView({ block: "nearest" });
  });
}

function returnToChat(): void {
  editing.set(undefined);
  pickedView.set(undefined);
  requestFocus();
}

export function Approval({ state }: { state: RunState }): VNode {
  const [fault, ...others] = store.planDraft ? findFaults(state, store.planDraft) : [];
  const hasStuckCheck = checkResults(state, getTrialVersion(state)?.tree)?.some(isStuck);
  const isPlannerBusy = !awaitsApproval(state);

  async function approve(): Promise<void> {
    if (await runCommand("approvePlan")) returnToChat();
  }
  async function discard(): Promise<void> {
    const ask = openAsks(state).find(({ kind }) => kind === "plan");
    if (!ask) return;
    if (await steer({ type: "answer", id: ask.id, answer: PLAN_ANSWERS.discard })) returnToChat();
  }

  return (
    <div class="approval stack">
      <div role="status" class="faults">
        {fault && (
          <Remark mark={BAD}>
            <p>
              {fault.message} {others.length > 0 && `And ${counted(others.length, "more fault")}.`}{" "}
              <Button look="link" label="Goes back to the last plan without a fault" onClick={revert}>
                Revert
              </Button>
            </p>
          </Remark>
        )}
        {!fault && hasStuckCheck && (
          <Remark mark={WARN}>
            <Button look="link" onClick={showStuckCheck}>
              A check cannot work yet
            </Button>
          </Remark>
        )}
      </div>
      <div class="buttons">
        <Button look="primary" delayed disabled={isPlannerBusy || fault !== undefined} onClick={approve}>
          Approve
        </Button>
        <Button delayed disabled={isPlannerBusy} onClick={discard}>
          Discard
        </Button>
      </div>
    </div>
  );
}
