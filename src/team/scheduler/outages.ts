import { Halted, type RunJournal, until } from "../../run/journal";
import { isOutage } from "../../run/schema/stops";

const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 300_000;

async function waitUnlessStopped(journal: RunJournal, ms: number): Promise<"waited" | "stopped"> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  try {
    await until(journal, () => false, timeout.signal);
  } catch (error) {
    if (error instanceof Halted) return "stopped";
  } finally {
    clearTimeout(timer);
  }
  return "waited";
}

/** Does the work, and while it keeps pausing for an outage, waits longer each time and does it again. */
export async function retryThroughOutages(journal: RunJournal, work: () => Promise<void>): Promise<void> {
  const { state } = journal;
  let outage: { since: number; wait: number; replies: number } | undefined;
  for (;;) {
    await work();
    const { settings, roles, stop } = state;
    if (!isOutage(stop)) return;

    // A reply since the last pause means that this is another outage.
    const replies = state.agents.reduce((sum, agent) => sum + agent.replies, 0);
    if (replies !== outage?.replies) outage = { since: Date.now(), wait: FIRST_WAIT_MS, replies };
    if (Date.now() + outage.wait - outage.since > settings.outage_minutes * 60_000) return;

    const message = `${stop.message} Crewboard tries again by itself in ${outage.wait / 1000} s.`;
    journal.record({ type: "status_changed", status: "paused", stop: { ...stop, message } });
    const outcome = await waitUnlessStopped(journal, outage.wait);
    if (outcome === "waited") journal.record({ type: "run_resumed", settings, roles, retry: false });
    outage.wait = Math.min(outage.wait * 2, LONGEST_WAIT_MS);
  }
}
