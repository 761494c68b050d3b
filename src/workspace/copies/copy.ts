import { mkdir, unlink } from "node:fs/promises";
import { join } from "node:path";
import { renamePatiently } from "../../disk/rename";
import { writeWhole } from "../../disk/whole-file";
import { Refusal } from "../../run/errors";
import { serial } from "../../run/serial";
import type { Store } from "../git/store";
import { confine, type Located } from "../guard/confine";
import { createSecretFileRule, holdsToken } from "../guard/secrets";
import { entryAt, isUnder } from "../paths";
import { notFound, readLocated, refuseFolder, refuseOversized, select } from "../search/reading";
import { grep, walk } from "../search/ripgrep";
import { isInstalled } from "../source/installed";
import type { UserFolder } from "../source/user-folder";
import type { Copy, Files } from "../workspace";
import { filterYielding } from "../yielding";
import { keepBuildCache, resetBuildCache, seedBuildCache } from "./build-cache";
import { type Checkout, capture, findUncaptured, isUsable, listFiles, resetTo, switchTo } from "./checkout";
import { resetCommandRepository } from "./command-repository";
import { shareEnvFiles } from "./env-files";
import { createMirror } from "./mirror";
import { atEntry } from "./open-folder";
import { claimSlot, findSlot, readSlotState, releaseSlots, type Slot, updateState } from "./pool";
import { commandNeeds, prepare } from "./prepare";
import { removeEmptyParents } from "./remove";
import { findSideCommitChanges } from "./side-commits";

/** What every copy of a project is made with. */
interface CopyContext {
  pool: string;
  store: Store;
  userFolder: UserFolder;
  live: Files;
  ripgrep: string;
  prefix: string;
  loadEnvFiles(): Promise<Map<string, Buffer>>;
}

function createFileReader(checkout: Checkout, { userFolder, live, ripgrep: program }: CopyContext): Files {
  const ripgrep = { program, root: checkout.root };
  /** Until a command has the dependencies copied in, they are read where the user has them. */
  const isNotCopiedYet = ({ path, stats }: Located): boolean =>
    !stats && isInstalled(userFolder.root, path) && !readSlotState(checkout).prepared;
  const list = async ({ path, stats }: Located, glob: string | undefined): Promise<string[]> => {
    if (!stats) throw notFound(path);
    const listed = await listFiles(checkout);
    const isIgnored = path !== "" && !listed.some((file) => isUnder(path, file));
    const paths = await select(isIgnored ? await walk(ripgrep, path) : listed, path, glob);
    return filterYielding(paths, (file) => !checkout.isSecret(file));
  };
  return {
    async read(asked) {
      const located = confine(checkout, asked);
      return isNotCopiedYet(located) ? live.read(located.path) : readLocated(checkout, located);
    },
    async list({ path = "", glob }) {
      const located = confine(checkout, path);
      return isNotCopiedYet(located) ? live.list({ path: located.path, glob }) : list(located, glob);
    },
    async search(query) {
      const located = confine(checkout, query.path ?? "");
      if (isNotCopiedYet(located)) return live.search({ ...query, path: located.path });
      return grep(ripgrep, query, await list(located, query.glob));
    },
  };
}

function createFileEditor(checkout: Checkout): Pick<Copy, "resolve" | "write" | "remove" | "move"> {
  const { root } = checkout;
  const fileAt = (path: string, followLastLink: boolean): Located => {
    const located = confine(checkout, path, followLastLink);
    refuseFolder(located);
    return located;
  };
  const existing = (path: string): string => {
    const located = fileAt(path, false);
    if (!located.stats) throw notFound(path);
    return located.path;
  };
  return {
    async resolve(asked, { followLastLink } = { followLastLink: true }) {
      const { path, stats } = fileAt(asked, followLastLink);
      return { path, exists: stats !== undefined };
    },
    async write(asked, content) {
      const { path, stats } = fileAt(asked, true);
      refuseOversized(path, content.length);
      if (holdsToken(path, () => Buffer.from(content).toString()))
        throw new Refusal(
          `With a token in it, even a made-up one, ${path} is a secret file and is left out of your work. Name a variable instead, as in \${NPM_TOKEN}.`,
        );
      const mode = stats && stats.mode & 0o777;
      await atEntry(root, path, (address) => writeWhole(address, content, { mode }), { makeFolders: true });
    },
    async remove(asked) {
      const path = existing(asked);
      await atEntry(root, path, (address) => unlink(address));
      await removeEmptyParents(root, path);
    },
    async move(from, to) {
      const source = existing(from);
      const target = fileAt(to, false);
      if (target.stats) throw new Refusal(`${to} already exists. Delete it first, or choose another name.`);
      const moveFrom = (old: string): Promise<void> =>
        atEntry(root, target.path, (address) => renamePatiently(old, address), { makeFolders: true });
      await atEntry(root, source, moveFrom);
      await removeEmptyParents(root, source);
    },
  };
}

function createCopy(checkout: Checkout, context: CopyContext, owner: string, firstBase: string): Copy {
  let base = firstBase;
  const inTurn = serial();
  let preparing: Promise<void> | undefined;
  return {
    ...createFileReader(checkout, context),
    ...createFileEditor(checkout),
    root: checkout.root,
    folder: checkout.root,
    temp: checkout.temp,
    get base() {
      return base;
    },
    mirror: createMirror(checkout, owner, () => base),
    capture: () => capture(checkout, base),
    resetCaches: () => resetBuildCache(context.pool, checkout),
    keepCaches: () => keepBuildCache(context.pool, checkout),
    hasStash: () => entryAt(join(checkout.root, ".git/refs/stash")) !== undefined,
    async listDropped(captured, written) {
      const kept = new Set(captured.map(({ path }) => path));
      const missing = written.filter((path) => !kept.has(path));
      const hasRunCommands = readSlotState(checkout).prepared;
      if (missing.length === 0 && !hasRunCommands) return [];
      const dropped = await Promise.all([
        findUncaptured(checkout, missing),
        findSideCommitChanges(checkout, base, captured),
      ]);
      return dropped.flat();
    },
    async moveTo(commit, nextBase) {
      await updateState(checkout, owner, { checkout: { commit, base: nextBase, finished: false } });
      base = nextBase;
      await switchTo(checkout, commit);
      await resetCommandRepository(checkout, base);
      await updateState(checkout, owner, { checkout: { commit, base, finished: true } });
    },
    async prepareForCommands(signal, envFiles = []) {
      if (!readSlotState(checkout).prepared) {
        preparing ??= prepare(checkout, owner, base, signal).finally(() => {
          preparing = undefined;
        });
        await preparing;
      }
      await inTurn(() => seedBuildCache(context.pool, checkout));
      if (envFiles.length > 0) {
        const committed = [...(await context.loadEnvFiles())].filter(([path]) => envFiles.includes(path));
        await inTurn(() => shareEnvFiles(checkout, owner, committed));
      }
      return commandNeeds(checkout, context.prefix);
    },
    release: () => releaseSlots(context.pool, (holder) => holder === owner),
  };
}

async function openCheckout(slot: Slot, { store, userFolder }: CopyContext): Promise<Checkout> {
  // The listing tells which fixtures are no secrets.
  await userFolder.listed();
  const original = [userFolder.root, userFolder.folder];
  const isSecret = createSecretFileRule(slot.root, userFolder.shareSecrets, userFolder.isTrackedFixture);
  return { ...slot, store, userFolder, original, isSecret };
}

export async function claimCopy(context: CopyContext, owner: string, commit: string): Promise<Copy> {
  await context.store.ready();
  const checkout = await openCheckout(await claimSlot(context.pool, owner), context);
  await resetTo(checkout, commit);
  await updateState(checkout, owner, { checkout: { commit, base: commit, finished: true } });
  return createCopy(checkout, context, owner, commit);
}

export async function reclaimCopy(context: CopyContext, owner: string): Promise<Copy | undefined> {
  const slot = findSlot(context.pool, owner);
  const left = slot && readSlotState(slot).checkout;
  if (!slot || !left) return undefined;
  const checkout = await openCheckout(slot, context);
  if (!(await isUsable(checkout))) return undefined;
  await mkdir(slot.temp, { recursive: true });
  const copy = createCopy(checkout, context, owner, left.base);
  if (!left.finished) await copy.moveTo(left.commit, left.base);
  return copy;
}
