import type { VNode } from "preact";
import { openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { Approval } from "../plan/approval";
import { ChangesBar } from "../result/changes";
import { Asks } from "./asks";

/** What waits for the user's decision. It stands above the composer, whichever view is open. */
export function Dock({ state }: { state: RunState }): VNode {
  const asks = openAsks(state);
  return (
    <>
      <Asks state={state} />
      {asks.some(({ kind }) => kind === "plan") && <Approval state={state} />}
      {asks.length === 0 && <ChangesBar />}
    </>
  );
}
