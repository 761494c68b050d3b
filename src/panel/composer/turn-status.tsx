import type { VNode } from "preact";
import { isOutage } from "../../run/schema/stops";
import type { RunState } from "../../run/state/state";
import { awaitsApproval, describePhase } from "../../run/views/phase";
import { runCommand } from "../app/host";
import { showsList } from "../app/navigation";
import { isWorking, PHASE_MARKS } from "../app/status";
import { isDriven, store } from "../app/store";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";

export function TurnStatus({ state }: { state: RunState }): VNode {
  const { kind, words } = describePhase(state, isDriven());
  return (
    <span class="turn-status grow">
      <Icon {...PHASE_MARKS[kind]} />
      <span class="clipped" role="status">
        {words}
      </span>
    </span>
  );
}

/** Stands in the status's place until a conversation has begun. */
export function ModelChoice(): VNode {
  return (
    <span class="turn-status grow">
      <button type="button" class="clipped" title="Choose the model" onClick={() => runCommand("chooseModel")}>
        {store.editor.model ?? "Model"}
      </button>
      <Icon icon="chevron-down" />
    </span>
  );
}

/** A run that an outage has paused keeps trying by itself, until it is stopped. */
export function canStop(state: RunState): boolean {
  return isWorking(state) ? !awaitsApproval(state) : isOutage(state.stop) && isDriven();
}

export function StopButton({ state }: { state: RunState }): VNode | null {
  return canStop(state) ? <Button icon="debug-stop" label="Stop" onClick={() => runCommand("stop")} /> : null;
}

/** Takes the place of the message box, since a recording cannot answer. */
export function ReplayBar({ state }: { state: RunState }): VNode {
  return (
    <div class="stack">
      <div class="composer-tools replay-tools">
        <TurnStatus state={state} />
        <StopButton state={state} />
      </div>
      <p class="quiet small">
        A replay cannot answer you.{" "}
        <Button look="link" onClick={() => showsList.set(true)}>
          Start a conversation
        </Button>
      </p>
    </div>
  );
}
