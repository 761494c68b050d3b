import { Halted, type RunJournal, until } from "../../run/journal";

const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 300_000;

/** False if the user stopped the run meanwhile. */
async function rest(journal: RunJournal, ms: number): Promise<boolean> {
  const over = new AbortController();
  const timer = setTimeout(() => over.abort(), ms);
  try {
    await until(journal, () => false, over.signal);
  } catch (error) {
    if (error instanceof Halted) return false;
  } finally {
    clearTimeout(timer);
  }
  return true;
}

/** Does the work, and while it keeps pausing for an outage, waits longer each time and does it again. */
export async function retryThroughOutages(journal: RunJournal, work: () => Promise<void>): Promise<void> {
  const { state } = journal;
  const replies = (): number => state.agents.reduce((sum, agent) => sum + agent.replies, 0);
  let outage = { since: Date.now(), wait: FIRST_WAIT_MS, replies: -1 };
  for (await work(); state.stop?.name === "service_down"; await work()) {
    // A reply since the last pause means that this is another outage.
    if (replies() !== outage.replies) outage = { since: Date.now(), wait: FIRST_WAIT_MS, replies: replies() };
    const { settings, roles, stop } = state;
    if (Date.now() + outage.wait - outage.since > settings.outage_minutes * 60_000) return;
    const message = `${stop.message} Crewboard tries again by itself in ${outage.wait / 1000} s.`;
    journal.record({ type: "status_changed", status: "paused", stop: { ...stop, message } });
    if (await rest(journal, outage.wait)) journal.record({ type: "run_resumed", settings, roles, retry: false });
    outage.wait = Math.min(outage.wait * 2, LONGEST_WAIT_MS);
  }
}
