import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../disk/lock";
import { renamePatiently } from "../../disk/rename";
import { writeWhole } from "../../disk/whole-file";
import { removeTree, removeWithin } from "./remove";

/** What is known of a slot. It is kept beside the files, where no command can write. */
interface SlotState {
  owner?: string;
  /** Set once the owner has its files: the commit that was put there, and the one that changes are measured against. */
  checkout?: { commit: string; base: string; finished: boolean };
  /** Whether this owner's dependencies and git are in place. */
  prepared?: boolean;
  /** The dependencies that were copied in, which outlast the owner. */
  installed?: string[];
  /** The secret files that were copied in, which do not. */
  shared?: string[];
  /** The `.env` files that were made from examples. */
  envFiles?: string[];
}

/** A numbered folder that holds one copy after another. */
export interface Slot {
  dir: string;
  root: string;
  temp: string;
  index: string;
}

/** In a slot's `temp`. Go finds its entries by the hash of their inputs and trims them itself, so they outlast the owner. */
export const GO_CACHE = "go-build";

/** Free slots that pruning spares: enough for a run with the default number of tasks at once. */
const SPARE_SLOTS = 5;

function slotAt(pool: string, number: number): Slot {
  const dir = join(pool, String(number));
  return { dir, root: join(dir, "work"), temp: join(dir, "tmp"), index: join(dir, "index") };
}

export function listSlots(pool: string): Slot[] {
  const numbers = existsSync(pool) ? readdirSync(pool).filter((name) => /^\d+$/.test(name)) : [];
  return numbers
    .map(Number)
    .sort((a, b) => a - b)
    .map((number) => slotAt(pool, number));
}

/** A slot whose state is lost is free. */
export function readSlotState(slot: Slot): SlotState {
  try {
    return { ...JSON.parse(readFileSync(join(slot.dir, "state.json"), "utf8")) };
  } catch (error) {
    if (error instanceof SyntaxError || !existsSync(join(slot.dir, "state.json"))) return {};
    throw error;
  }
}

function save(slot: Slot, state: SlotState): Promise<void> {
  return writeWhole(join(slot.dir, "state.json"), JSON.stringify(state));
}

export async function updateState(slot: Slot, owner: string, change: SlotState): Promise<void> {
  const state = readSlotState(slot);
  if (state.owner !== owner) throw new Error(`${owner} no longer has the copy in ${slot.dir}.`);
  await save(slot, { ...state, ...change });
}

export function findSlot(pool: string, owner: string): Slot | undefined {
  return listSlots(pool).find((slot) => readSlotState(slot).owner === owner);
}

function findFreeSlot(pool: string): Slot {
  let number = 0;
  while (readSlotState(slotAt(pool, number)).owner !== undefined) number += 1;
  return slotAt(pool, number);
}

/** Gives `owner` the slot that it has, else a free one, else a new one. */
export function claimSlot(pool: string, owner: string): Promise<Slot> {
  return withLock(pool, async () => {
    const slot = findSlot(pool, owner) ?? findFreeSlot(pool);
    await save(slot, { owner, installed: readSlotState(slot).installed });
    return slot;
  });
}

export async function releaseSlots(pool: string, pick: (owner: string) => boolean): Promise<void> {
  if (!existsSync(pool)) return;
  await withLock(pool, async () => {
    for (const slot of listSlots(pool)) {
      const { owner, installed, shared = [] } = readSlotState(slot);
      if (owner === undefined || !pick(owner)) continue;
      for (const path of shared) await removeWithin(slot.dir, `work/${path}`);
      // A secret may have been compiled in, or printed by a test.
      if (shared.length > 0) await removeWithin(slot.dir, `tmp/${GO_CACHE}`);
      await save(slot, { installed });
    }
  });
}

export async function removeSurplusSlots(pool: string, scratch: string): Promise<void> {
  const moved: string[] = [];
  // Moving one away takes an instant, so nobody waits for the removal or finds half a slot.
  await withLock(pool, async () => {
    const free = listSlots(pool).filter((slot) => readSlotState(slot).owner === undefined);
    for (const slot of free.slice(SPARE_SLOTS)) {
      const to = join(scratch, randomUUID());
      await renamePatiently(slot.dir, to);
      moved.push(to);
    }
  });
  for (const path of moved) await removeTree(path);
}
