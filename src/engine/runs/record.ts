import { setTimeout as sleep } from "node:timers/promises";
import { isLocked, type Lock, tryLock } from "../../disk/lock";
import { errorMessage, UserError } from "../../run/errors";
import type { RunJournal } from "../../run/journal";
import { EventBody, type RunEvent, Stamp } from "../../run/schema/events";
import { fold, foldAll } from "../../run/state/fold";
import type { RunState } from "../../run/state/state";
import { type Entry, type JournalWriter, openJournal, readBatches } from "../../store/journal-file";
import type { RunListener } from "../api";

/** A run's journal, folded and kept current, whichever process writes it. */
export interface RunRecord {
  readonly dir: string;
  readonly state: RunState;
  /** How much of the journal the state holds. Another process may have written more. */
  readonly foldedBytes: number;
  events(): Iterable<RunEvent>;
  subscribe(listener: RunListener): () => void;
  /** Reads what other processes have added. */
  refresh(): void;
  /** Set while this object holds the run's lock. */
  readonly journal: RunJournal | undefined;
  isHeldElsewhere(): boolean;
  /** Does the work as the journal's only writer. */
  hold<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result>;
  /** Does the work beside that which holds the journal here. The journal stays open until both have ended. */
  share<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result>;
}

const FOLLOW_MS = 300;
/** Long enough for another process's decision, or for the window before a reload to let go. */
const LOCK_WAIT_MS = 2_000;
/** These say that the user's files are being written, so they must reach the disk before the files do. */
const FLUSHED: RunEvent["type"][] = ["hunks_decided", "decisions_undone", "files_written"];

export function stamp(bodies: readonly EventBody[], lastSeq: number): RunEvent[] {
  return bodies.map((body, index) => ({ seq: lastSeq + index + 1, at: Date.now(), ...body }));
}

function parseEvent(entry: Entry, dir: string): RunEvent {
  const body = EventBody.safeParse(entry);
  if (body.success) return { ...Stamp.parse(entry), ...body.data };
  throw new UserError(
    `The run in ${dir} has an event that this Crewboard does not know (${entry.type}). Update Crewboard, or start a new run.`,
  );
}

async function acquireLock(dir: string, id: string): Promise<Lock> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await sleep(50)) {
    const lock = tryLock(dir);
    if (lock) return lock;
  }
  throw new UserError(`Run ${id} is going on in another window or terminal. Wait for it, or stop it first.`);
}

/** Hosts hold on to the one state object. */
function replaceInPlace(state: RunState, fresh: RunState): void {
  for (const key of Object.keys(state)) Reflect.deleteProperty(state, key);
  Object.assign(state, fresh);
}

export function openRecord(dir: string): RunRecord {
  let end = 0;
  function* unread(): Generator<RunEvent> {
    for (const batch of readBatches(dir, end)) {
      end = batch.end;
      for (const entry of batch.entries) yield parseEvent(entry, dir);
    }
  }
  function* events(): Generator<RunEvent> {
    for (const { entries } of readBatches(dir)) for (const entry of entries) yield parseEvent(entry, dir);
  }

  const state = foldAll(unread());
  const listeners = new Set<RunListener>();
  let journal: RunJournal | undefined;
  const sharing = new Set<Promise<unknown>>();
  let following: NodeJS.Timeout | undefined;

  /** A listener's fault is its own. It must not reach the step that recorded the event. */
  function notifyListeners(notify: (listener: RunListener) => void): void {
    for (const listener of [...listeners]) {
      try {
        notify(listener);
      } catch (error) {
        process.emitWarning(`A listener of run ${state.id} failed: ${errorMessage(error)}`);
      }
    }
  }

  const unannounced: RunEvent[] = [];
  /** A listener may record an event in turn, which all must hear after those that came before it. */
  function announce(...fresh: RunEvent[]): void {
    const isAnnouncing = unannounced.length > 0;
    unannounced.push(...fresh);
    if (isAnnouncing) return;
    for (const event of unannounced) notifyListeners((listener) => listener.onEvent?.(event));
    unannounced.length = 0;
  }

  function refresh(): void {
    if (journal) return;
    for (const event of unread()) {
      fold(state, event);
      announce(event);
    }
  }

  function createRunJournal(writer: JournalWriter): RunJournal {
    const watchers = new Set<() => void>();
    return {
      state,
      events,
      record(...bodies) {
        const stamped = stamp(bodies, state.seq);
        if (stamped.length === 0) return [];
        // Writing comes first, so that a full disk leaves the state, and the parts of it that jobs hold, as they were.
        const length = writer.append(stamped, { flush: stamped.some(({ type }) => FLUSHED.includes(type)) });
        try {
          for (const event of stamped) fold(state, event);
          end = length;
        } catch (error) {
          writer.cutTo(end);
          replaceInPlace(state, foldAll(events()));
          throw error;
        }
        announce(...stamped);
        for (const watcher of [...watchers]) watcher();
        return stamped;
      },
      stream(streamed) {
        notifyListeners((listener) => listener.onStreamed?.(streamed));
      },
      watch(watcher) {
        watchers.add(watcher);
        return () => {
          watchers.delete(watcher);
        };
      },
    };
  }

  return {
    dir,
    state,
    events,
    refresh,
    get foldedBytes() {
      return end;
    },
    get journal() {
      return journal;
    },
    isHeldElsewhere: () => !journal && isLocked(dir),
    subscribe(listener) {
      listeners.add(listener);
      following ??= setInterval(() => {
        try {
          refresh();
        } catch {
          // The run was pruned or damaged. Whatever is next done with it says so.
        }
      }, FOLLOW_MS).unref();
      return () => {
        listeners.delete(listener);
        if (listeners.size > 0) return;
        clearInterval(following);
        following = undefined;
      };
    },
    share(work) {
      if (!journal) throw new Error("Nothing holds the journal here.");
      const shared = work(journal).finally(() => sharing.delete(shared));
      sharing.add(shared);
      return shared;
    },
    async hold(work) {
      const lock = await acquireLock(dir, state.id);
      try {
        refresh();
        const writer = openJournal(dir, end);
        journal = createRunJournal(writer);
        return await work(journal).finally(async () => {
          while (sharing.size > 0) await Promise.allSettled(sharing);
          writer.close();
        });
      } finally {
        journal = undefined;
        lock.release();
      }
    },
  };
}
