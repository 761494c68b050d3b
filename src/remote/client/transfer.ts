import { posix } from "node:path";
import type { Edit, Mirror } from "../../workspace/copies/mirror";
import { findReservedName } from "../../workspace/paths";
import type { DroppedFile, Workspace } from "../../workspace/workspace";
import { isSmall, listBlobs, toBatches, withSmallContents } from "../edits";
import type { Edits } from "../protocol";
import type { Lease } from "./lease";

// Files go both ways as git objects, and only those that the other side lacks.

export interface Route {
  workspace: Pick<Workspace, "objects" | "packs">;
  lease: Lease;
  signal?: AbortSignal;
}

/** What one command may bring back. */
const RETURNED_BYTES = 2 * 2 ** 30;
const LINK_MODE = "120000";
const LINK_BYTES = 4096;

async function sendObjects({ workspace: { packs }, lease, signal }: Route, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const offered = new Set(ids);
  // The store also holds what is not the worker's to ask for.
  const missing = (await lease.call("findMissing", ids, { signal })).filter((id) => offered.has(id));
  const found = await packs.describe(missing);
  for (const batch of toBatches([...found].map(([id, { bytes }]) => [id, bytes])))
    await lease.call("putPack", await packs.create(batch), { signal });
}

export async function sendCommit(route: Route, commit: string): Promise<void> {
  const known = await route.lease.call("listCommits", {}, { signal: route.signal });
  if (!known.includes(commit)) await sendObjects(route, await route.workspace.packs.listObjects(commit, known));
}

/** Large contents are sent now, and small ones go with the edits. */
export async function prepareEdits(route: Route, edits: Edit[]): Promise<Edits> {
  if (!isSmall(edits)) await sendObjects(route, listBlobs(edits));
  return withSmallContents(route.workspace.objects, edits);
}

/** A blob's id is worked out here from its content, so the worker cannot put anything under another's id. */
async function fetchBlobs({ workspace: { objects, packs }, lease, signal }: Route, edits: Edits): Promise<void> {
  const sizes = new Map(edits.list.flatMap(({ file, bytes }) => (file ? [[file.blob, bytes] as const] : [])));
  for (const id of await objects.writeBlobs(edits.blobs)) sizes.delete(id);
  for (const [id, { type }] of await packs.describe([...sizes.keys()])) if (type === "blob") sizes.delete(id);
  if ([...sizes.values()].reduce((sum, bytes) => sum + bytes, 0) > RETURNED_BYTES)
    throw new Error(`The command made over ${RETURNED_BYTES / 2 ** 30} GiB of files that git does not ignore.`);
  for (const batch of toBatches(sizes)) {
    const contents = await lease.call("getBlobs", batch, { signal });
    const hasRightSizes = contents.every(({ length }, at) => length === sizes.get(batch[at] ?? ""));
    const written = hasRightSizes ? await objects.writeBlobs(contents) : [];
    if (written.join() !== batch.join()) throw new Error("The worker sent other files than it had named.");
  }
}

function leadsOutside(path: string, target: string): boolean {
  const isAbsolute = /^([\\/]|[a-z]:)/i.test(target);
  const steps = target.split(/[\\/]/).filter((step) => step !== "" && step !== ".");
  // A name may be another link, so there is no telling where a ".." after it leads.
  const goesUpAfterName = steps.some((step, at) => step === ".." && at > 0 && steps[at - 1] !== "..");
  return isAbsolute || goesUpAfterName || /^\.\.(\/|$)/.test(posix.join(posix.dirname(path), ...steps));
}

async function findEscapingLinks({ workspace }: Route, edits: readonly Edit[]): Promise<Set<string>> {
  const links = edits.flatMap(({ path, file }) => (file?.mode === LINK_MODE ? [{ path, blob: file.blob }] : []));
  const targets = await workspace.objects.readBlobs(links.map(({ blob }) => blob));
  const escaping = links.filter(({ path }, at) => {
    const target = Buffer.from(targets[at] ?? []);
    return target.length > LINK_BYTES || target.includes(0) || leadsOutside(path, target.toString());
  });
  return new Set(escaping.map(({ path }) => path));
}

/**
 * Makes the worker's edits in the user's copy, and gives those that it refused. Scopes and protected paths are judged
 * later, as for any command's changes.
 */
export async function receiveEdits(route: Route, mirror: Mirror, edits: Edits): Promise<DroppedFile[]> {
  await fetchBlobs(route, edits);
  const escaping = await findEscapingLinks(route, edits.list);
  function findFault(path: string): string | undefined {
    if (mirror.isSecret(path)) return "counts as a secret file";
    if (escaping.has(path)) return "a link that leads outside the project";
    return process.platform === "win32" && findReservedName(path) ? "a name that Windows reserves" : undefined;
  }

  const accepted: Edit[] = [];
  const refused: DroppedFile[] = [];
  for (const edit of edits.list) {
    const reason = findFault(edit.path);
    if (!reason) accepted.push(edit);
    else if (edit.file) refused.push({ path: edit.path, reason });
  }
  await mirror.apply(accepted);
  return refused;
}
