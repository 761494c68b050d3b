import { setTimeout as sleep } from "node:timers/promises";
import { carryOver } from "../../proposal/versions";
import type { DroppedHunk, Version } from "../../run/schema/revision";
import { allTasks } from "../../run/state/queries";
import type { JobContext, RunContext } from "../context";

/** A snapshot keeps this thread busy, so the planner's first request gets this long to leave before it. */
const HEAD_START_MS = 50;

interface Rebased {
  base: Version;
  head: Version;
  carried?: Version;
  dropped: DroppedHunk[];
  /** The files as agents last saw them. */
  lastSeen?: Version;
}

async function carryFromLastTurn({ workspace, readLastTurn }: RunContext, base: Version): Promise<Rebased> {
  const lastTurn = readLastTurn();
  if (!lastTurn) return { base, head: base, dropped: [] };
  const { head, dropped } = await carryOver(workspace.objects, lastTurn.proposing, base);
  // A rejection holds for the rest of the conversation.
  const rejectedBefore = lastTurn.proposing.dropped.filter(({ why }) => why === "rejected");
  return { base, head, carried: head, dropped: [...rejectedBefore, ...dropped], lastSeen: lastTurn.state.head };
}

/** Until this turn proposes something, the user can still decide on the last one's hunks. Nothing if that conflicts. */
async function carryAgain(
  context: RunContext,
  base: Version,
  before: { head: Version; carried: Version },
): Promise<Rebased | undefined> {
  const { journal, workspace } = context;
  const fresh = await carryFromLastTurn(context, base);
  const carried = await workspace.objects.commit(fresh.head.commit, new Map(), [before.carried.commit]);
  const { version: head, conflicts } = await workspace.objects.merge(before.head.commit, carried.commit);
  const isKnown = ({ path, patch }: DroppedHunk): boolean =>
    journal.state.dropped.some((known) => known.path === path && known.patch === patch);
  const dropped = fresh.dropped.filter((hunk) => !isKnown(hunk));
  return conflicts.length === 0 ? { base, head, carried, dropped, lastSeen: before.head } : undefined;
}

async function carryWork(context: RunContext, base: Version): Promise<Rebased> {
  const { state } = context.journal;
  if (!state.base || !state.head) return carryFromLastTurn(context, base);
  const hasProposed = state.revisions.length > 0 || allTasks(state).some(({ merged }) => merged);
  const again =
    state.carried && !hasProposed && (await carryAgain(context, base, { head: state.head, carried: state.carried }));
  if (again) return again;
  if (state.revisions.length === 0 && base.tree === state.base.tree)
    return { base: state.base, head: state.head, dropped: [] };
  // With the old head as its parent, the new one can still be merged with work that began on the old.
  const { head, dropped } = await carryOver(context.workspace.objects, state, base, [state.head.commit]);
  return { base, head, dropped, lastSeen: state.head };
}

/** Takes the user's files as they are now for the base, and lays the work that is still undecided over them. */
export async function takeSnapshot(context: RunContext, { signal }: JobContext): Promise<void> {
  const { journal, workspace } = context;
  const { state } = journal;
  if (state.planner.awake && !state.after && !state.head) await sleep(HEAD_START_MS, undefined, { signal });
  // Attempts can be compared only on the same files. Once one has made its proposal, it goes on as any run does.
  const shared = state.revisions.length === 0 ? state.attempts?.snapshot : undefined;
  const { version, withheld, oversized } = shared ?? (await workspace.snapshot(signal));
  const { base, head, carried, dropped, lastSeen } = await carryWork(context, version);
  // The journal masks these hunks, and a hunk alone may not show what is secret in it.
  if (dropped.length > 0) await context.workspace.scanSecrets();
  const changes = lastSeen && (await workspace.objects.changes(lastSeen.commit, head.commit));
  const changed = changes?.map(({ path }) => path);
  journal.record({ type: "snapshot_taken", base, head, carried, withheld, oversized, dropped, changed });
}
