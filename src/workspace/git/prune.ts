import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../disk/lock";
import { writeWhole } from "../../disk/whole-file";
import { listSlots, readSlotState, removeSurplusSlots } from "../copies/pool";
import { removeTree } from "../copies/remove";
import { entryAt } from "../paths";
import type { Store } from "./store";

/** Whatever is younger stays, with all that it refers to. That is what makes pruning safe beside a run. */
const GRACE_SECONDS = 24 * 60 * 60;

async function pin(store: Store, ids: readonly string[]): Promise<void> {
  const input = [...new Set(ids)].map((id) => `${id}\n`).join("");
  const answers = await store.git(["cat-file", "--batch-check=%(objectname)"], { input });
  const present = answers.toString().match(/^[0-9a-f]{40}$/gm) ?? [];
  // The store has no other refs, so one write replaces them all, and a kill leaves no ref locked.
  await writeWhole(join(store.path, "packed-refs"), present.map((id) => `${id} refs/keep/${id}\n`).join(""));
}

async function clearScratch({ scratch }: Store): Promise<void> {
  for (const name of await readdir(scratch)) {
    const stats = entryAt(join(scratch, name));
    if (stats && Date.now() - stats.ctimeMs > GRACE_SECONDS * 1000) await removeTree(join(scratch, name));
  }
}

export async function prune(store: Store, pool: string, keep: readonly string[]): Promise<void> {
  if (!entryAt(store.path)) return;
  await store.ready();
  await withLock(store.path, async () => {
    await removeSurplusSlots(pool, store.scratch);
    await clearScratch(store);
    const inUse = listSlots(pool).flatMap((slot) => readSlotState(slot).checkout ?? []);
    await pin(store, [...keep, ...inUse.flatMap(({ commit, base }) => [commit, base])]);
    // Git also keeps what the index names, which the next snapshot counts on.
    const git = store.gitOn(store.path, store.snapshotIndex);
    const expiry = `${GRACE_SECONDS}.seconds.ago`;
    await git(["repack", "-d", "-q", "-n", "--window=0", "--cruft", `--cruft-expiration=${expiry}`]);
    await git(["prune", `--expire=${expiry}`]);
  });
}
