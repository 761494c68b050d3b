import { Refusal } from "../../run/errors";
import { serial } from "../../run/serial";
import type { CommandResult, Session } from "../shell";
import type { Broker } from "./client";

const WOKEN = "A background command or service ran while it was suspended, so it was ended. Try again.";

/** `connect` starts the broker if need be. One that was started again knows nothing of the session, which begins anew. */
export function createClientSession(session: number, connect: (signal: AbortSignal) => Promise<Broker>): Session {
  const closing = new AbortController();
  const running = new Set<Promise<unknown>>();
  const inTurn = serial();
  let broker: Broker | undefined;
  let hasLastingProcesses = false;
  let pauseCount = 0;

  function track(result: Promise<CommandResult>): Promise<CommandResult> {
    const finished = result.catch(() => {}).finally(() => running.delete(finished));
    running.add(finished);
    return result;
  }

  /** A broker that has died has taken its processes with it. */
  async function tell(type: "pause" | "resume" | "close"): Promise<void> {
    await broker?.ask({ type, session }).catch((error: unknown) => {
      if (broker?.alive()) throw error;
    });
  }

  async function refuseIfWoken(): Promise<void> {
    if (broker?.alive() && (await broker.ask({ type: "endWoken", session }))) throw new Refusal(WOKEN);
  }

  return {
    async run(command) {
      const signal = AbortSignal.any([command.signal, closing.signal]);
      broker = await connect(signal);
      hasLastingProcesses ||= command.services.length > 0;
      return track(broker.run({ ...command, signal }, session).result);
    },
    async start(command) {
      const stopping = new AbortController();
      const signal = AbortSignal.any([stopping.signal, closing.signal]);
      const connected = await connect(AbortSignal.any([command.signal, signal]));
      broker = connected;
      hasLastingProcesses = true;
      const { id, started, result } = connected.run({ ...command, timeoutMs: undefined, signal }, session);
      const abandon = (): void => stopping.abort(command.signal.reason);
      command.signal.addEventListener("abort", abandon);
      await Promise.race([started, track(result)]).finally(() => command.signal.removeEventListener("abort", abandon));
      return {
        result,
        takeOutput: () => connected.ask({ type: "take", run: id }).catch(() => ""),
        async stop() {
          stopping.abort();
          await result.catch(() => {});
        },
      };
    },
    async whilePaused(work) {
      if (!hasLastingProcesses) return work();
      try {
        await inTurn(async () => {
          pauseCount += 1;
          if (pauseCount === 1) await tell("pause");
        });
        return await work().finally(refuseIfWoken);
      } finally {
        await inTurn(async () => {
          pauseCount -= 1;
          if (pauseCount === 0) await tell("resume");
        });
      }
    },
    async close() {
      closing.abort(new Error("The task's sandbox was closed."));
      await Promise.all(running);
      await tell("close");
      hasLastingProcesses = false;
    },
  };
}
