import type { Call } from "../agent/tool";
import { Refusal } from "../run/errors";
import type { CommandRequest, Ran, Running } from "./context";

/** Runs a call's command, unless it had started before a crash made the call run again. */
export async function runOnce(request: Omit<CommandRequest, "onStart">, { run }: Running, call: Call): Promise<Ran> {
  if (call.memo)
    throw new Refusal(
      "This command was cut off when the run was interrupted, and its output is lost. It may have done part or all of its work: look before you run it again.",
    );
  return run({ ...request, onStart: () => call.mark("started") }, call);
}
