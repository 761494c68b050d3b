import { UserError } from "../../run/errors";
import { WRONG_KEY } from "../encryption";
import type { PoolOptions } from "../options";
import { toPingQueue } from "../protocol";
import { findTimeout, isRefusedByServer, listCauses, type Server } from "./server";

const NO_WORKER_MS = 10_000;

/** Rejects if no worker is there. A busy one answers too. */
export async function ping(server: Server, { address, queue }: PoolOptions, signal: AbortSignal): Promise<void> {
  const activity = await server.start("ping", {}, toPingQueue(queue), NO_WORKER_MS);
  await activity.result(signal).catch((error: unknown) => {
    const timeout = findTimeout(error);
    if (!timeout) throw error;
    if (timeout.timeoutType !== "SCHEDULE_TO_START") return;
    throw new UserError(
      `No worker serves the queue ${queue} at ${address}. Start one with \`crewboard worker --temporal ${address} --queue ${queue}\`.`,
    );
  });
}

export function explainOutage(error: unknown, { address }: PoolOptions): string {
  if (error instanceof UserError) return error.message;
  const causes = listCauses(error);
  if (causes.some(({ message }) => message.includes(WRONG_KEY))) return WRONG_KEY;
  const [firstLine = ""] = causes.at(-1)?.message.split("\n") ?? [];
  const detail = firstLine.replace(/^.*Last error: (Error: )?/, "").replace(/\.? *(Resolution note:.*)?$/, "");
  const trouble = isRefusedByServer(error) ? "refuses this client" : "cannot be reached";
  return `The Temporal server at ${address} ${trouble} (${detail}).`;
}
