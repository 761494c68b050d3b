import { EventEmitter, once } from "node:events";

/** One agent's turn-taking. It holds a slot only while it works, and not while it waits for the user or a task. */
export interface Slot {
  acquire(signal: AbortSignal): Promise<void>;
  release(): void;
}

/** A cap on the agents that work at once, over all the runs that share it. */
export interface AgentSlots {
  createSlot(): Slot;
}

/** `getLimit` is asked whenever a slot is wanted, so that a setting can change. Slots go out in the order of asking. */
export function createAgentSlots(getLimit: () => number): AgentSlots {
  const holders = new Set<Slot>();
  const queue: Slot[] = [];
  const changes = new EventEmitter().setMaxListeners(0);

  function createSlot(): Slot {
    const slot: Slot = {
      async acquire(signal) {
        if (holders.has(slot)) return;
        queue.push(slot);
        try {
          while (queue[0] !== slot || holders.size >= getLimit()) await once(changes, "change", { signal });
          holders.add(slot);
        } finally {
          queue.splice(queue.indexOf(slot), 1);
          changes.emit("change");
        }
      },
      release() {
        holders.delete(slot);
        changes.emit("change");
      },
    };
    return slot;
  }
  return { createSlot };
}
