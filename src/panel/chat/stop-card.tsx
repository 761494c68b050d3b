import type { VNode } from "preact";
import { explain, type Stop } from "../../run/schema/stops";
import { hasWorkLeft } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { describePhase, isInterrupted } from "../../run/views/phase";
import { runCommand, steer } from "../app/host";
import { isReplay, PAUSED, PHASE_MARKS } from "../app/status";
import { isDriven } from "../app/store";
import { canStop } from "../composer/turn-status";
import { Button } from "../ui/button";
import { Remark } from "../ui/layout";

const INTERRUPTED: Stop = { name: "interrupted", message: "The window or terminal that drove this run was closed." };
const UNHEARD: Stop = { name: "interrupted", message: "What you wrote has not reached the team yet." };
const MODEL_FAULTS: Stop["name"][] = ["account", "bad_request", "bad_reply", "refused", "service_down"];

function findStop(state: RunState): Stop | undefined {
  // An answer sets the run going again.
  const { kind } = describePhase(state, isDriven());
  const waitsForAnswer = kind === "asking" || kind === "awaiting_approval";
  if (waitsForAnswer && (!state.stop || state.stop.name === "stopped")) return undefined;
  if (isInterrupted(state, isDriven())) return INTERRUPTED;
  if (state.status === "ready" && hasWorkLeft(state) && !isDriven()) return UNHEARD;
  return state.stop;
}

function Remedies({ state, stop }: { state: RunState; stop: Stop }): VNode | null {
  if (stop.name === "has_findings") return null;
  if (state.status === "cancelled")
    return (
      <Button delayed onClick={() => steer({ type: "restore_plan" })}>
        Restore the Plan
      </Button>
    );
  const isKeyFault = stop.name === "account";
  const resumeIsBest = !isKeyFault && state.status !== "needs_attention";
  return (
    <>
      {isKeyFault && (
        <Button look="primary" onClick={() => runCommand("setApiKey")}>
          Set API Key
        </Button>
      )}
      {MODEL_FAULTS.includes(stop.name) && !isReplay(state) && (
        <Button onClick={() => runCommand("chooseModel")}>Choose Model</Button>
      )}
      {!canStop(state) && (
        <Button look={resumeIsBest ? "primary" : "secondary"} delayed onClick={() => runCommand("resume")}>
          Resume
        </Button>
      )}
    </>
  );
}

/** Why the turn stopped short, and the ways to go on. */
export function StopCard({ state }: { state: RunState }): VNode | null {
  const stop = findStop(state);
  if (!stop) return null;
  return (
    <Remark mark={stop === state.stop ? PHASE_MARKS[state.status] : PAUSED} boxed>
      <p>{state.status === "cancelled" ? stop.message : explain(stop)}</p>
      <div class="buttons">
        <Remedies state={state} stop={stop} />
      </div>
    </Remark>
  );
}
