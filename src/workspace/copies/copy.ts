import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { Refusal } from "../../run/errors";
import type { Store } from "../git/store";
import { confine, type Located } from "../guard/confine";
import { holdsToken, secretsIn } from "../guard/secrets";
import { entryAt, isUnder } from "../paths";
import { notFound, readLocated, refuseFolder, refuseOversized, select } from "../search/reading";
import { grep, walk } from "../search/ripgrep";
import { isInstalled } from "../source/installed";
import type { UserFolder } from "../source/user-folder";
import type { Copy, Files } from "../workspace";
import { filterYielding } from "../yielding";
import { type Checkout, capture, isUsable, listFiles, resetTo, switchTo, uncapturedAmong } from "./checkout";
import { pointOwnGit } from "./own-git";
import { claimSlot, findSlot, readSlotState, releaseSlots, type Slot, updateState } from "./pool";
import { commandNeeds, prepare } from "./prepare";
import { removeEmptyParents, removeWithin } from "./remove";

/** What every copy of a project is made with. */
interface Copier {
  pool: string;
  store: Store;
  userFolder: UserFolder;
  live: Files;
  ripgrep: string;
}

function createFileReader(checkout: Checkout, { userFolder, live, ripgrep: program }: Copier): Files {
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
      const place = confine(checkout, asked);
      return isNotCopiedYet(place) ? live.read(place.path) : readLocated(checkout, place);
    },
    async list({ path = "", glob }) {
      const place = confine(checkout, path);
      return isNotCopiedYet(place) ? live.list({ path: place.path, glob }) : list(place, glob);
    },
    async search(query) {
      const place = confine(checkout, query.path ?? "");
      if (isNotCopiedYet(place)) return live.search({ ...query, path: place.path });
      return grep(ripgrep, query, await list(place, query.glob));
    },
  };
}

function createFileEditor(checkout: Checkout): Pick<Copy, "resolve" | "write" | "remove" | "move"> {
  const { root } = checkout;
  const fileAt = (path: string, followLastLink: boolean): Located => {
    const place = confine(checkout, path, followLastLink);
    refuseFolder(place);
    return place;
  };
  const existing = (path: string): string => {
    const place = fileAt(path, false);
    if (!place.stats) throw notFound(path);
    return place.path;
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
      await writeWhole(join(root, path), content, { mode: stats && stats.mode & 0o777 });
    },
    remove: async (path) => removeWithin(root, existing(path)),
    async move(from, to) {
      const source = existing(from);
      const target = fileAt(to, false);
      if (target.stats) throw new Refusal(`${to} already exists. Delete it first, or choose another name.`);
      await mkdir(dirname(join(root, target.path)), { recursive: true });
      await rename(join(root, source), join(root, target.path));
      await removeEmptyParents(root, source);
    },
  };
}

function createCopy(checkout: Checkout, copier: Copier, owner: string, firstBase: string): Copy {
  let base = firstBase;
  let preparing: Promise<void> | undefined;
  return {
    ...createFileReader(checkout, copier),
    ...createFileEditor(checkout),
    root: checkout.root,
    temp: checkout.temp,
    get base() {
      return base;
    },
    capture: () => capture(checkout, base),
    hasStash: () => entryAt(join(checkout.root, ".git/refs/stash")) !== undefined,
    uncaptured: (paths) => uncapturedAmong(checkout, paths),
    async moveTo(commit, nextBase) {
      await updateState(checkout, owner, { checkout: { commit, base: nextBase, finished: false } });
      base = nextBase;
      await switchTo(checkout, commit);
      await pointOwnGit(checkout, base);
      await updateState(checkout, owner, { checkout: { commit, base, finished: true } });
    },
    async prepareForCommands(signal) {
      if (!readSlotState(checkout).prepared) {
        preparing ??= prepare(checkout, owner, base, signal).finally(() => {
          preparing = undefined;
        });
        await preparing;
      }
      return commandNeeds(checkout);
    },
    release: () => releaseSlots(copier.pool, (holder) => holder === owner),
  };
}

function checkoutIn(slot: Slot, { store, userFolder }: Copier): Checkout {
  const original = [userFolder.root, userFolder.folder];
  return { ...slot, store, userFolder, original, isSecret: secretsIn(slot.root, userFolder.shareSecrets) };
}

export async function claimCopy(copier: Copier, owner: string, commit: string): Promise<Copy> {
  await copier.store.ready();
  const checkout = checkoutIn(await claimSlot(copier.pool, owner), copier);
  await resetTo(checkout, commit);
  await updateState(checkout, owner, { checkout: { commit, base: commit, finished: true } });
  return createCopy(checkout, copier, owner, commit);
}

export async function reclaimCopy(copier: Copier, owner: string): Promise<Copy | undefined> {
  const slot = findSlot(copier.pool, owner);
  const left = slot && readSlotState(slot).checkout;
  if (!slot || !left) return undefined;
  const checkout = checkoutIn(slot, copier);
  if (!(await isUsable(checkout))) return undefined;
  await mkdir(slot.temp, { recursive: true });
  const copy = createCopy(checkout, copier, owner, left.base);
  if (!left.finished) await copy.moveTo(left.commit, left.base);
  return copy;
}
