import { Refusal } from "../../run/errors";
import type { EventBody } from "../../run/schema/events";
import { currentValue, findAgent } from "../../run/state/queries";
import type { TaskState } from "../../run/state/state";
import type { Writing } from "../../tools/context";
import type { Change, Copy } from "../../workspace/workspace";
import type { RunContext } from "../context";
import { getHead, writeContracts } from "../jobs/head";
import { askToWriteOutside } from "../policy/outside-writes";
import { protection, writeFault } from "../policy/write-scope";
import { trackDrafts } from "./drafts";
import { createEnvironment, type Environment } from "./environment";
import { createReadAccess, type ReadAccess } from "./read-access";

/** A task at work in its copy: the context of a worker's tools. */
export interface Worker extends Environment, ReadAccess, Writing {
  runContext: RunContext;
  task: TaskState;
  /** Rewrites the files of the contracts that have changed. */
  refreshContracts(): Promise<void>;
  /** What it has changed inside its scope, and what its commands changed outside. */
  listChanges(): Promise<{ own: Change[]; strays: Change[] }>;
  /** A commit of these changes on the copy's base. */
  commit(changes: readonly Change[]): Promise<string>;
  /** The record of what an unfinished attempt has written, if anything. */
  keepPartialWork(): Promise<EventBody[]>;
  /** Lets the other tasks take what it has written, if that has changed. */
  shareDraft(): Promise<void>;
  /** Brings what others have merged, and the drafts that it has taken, into the copy, keeping all that was done there. Says how that went. */
  update(): Promise<string>;
  /** Merges the head into a commit, with markers where they conflict. The copy then holds that, and the taken drafts. */
  catchUp(commit: string): Promise<{ commit: string; conflicts: string[] }>;
}

export function openWorker(context: RunContext, task: TaskState, claimed: Copy): Worker {
  const { journal, config, workspace } = context;
  const { state } = journal;
  const { objects } = workspace;
  const environment = createEnvironment(context, claimed);
  const { copy } = environment;
  const written = new Map<string, number>();
  const drafts = trackDrafts(context, task);
  /** Whether a file tool may have written since its last draft. After a crash, nobody knows. */
  let mayHaveWritten = Boolean(findAgent(state, task.spec.id)?.acted);

  async function isContractAsWritten({ path, after }: Change): Promise<boolean> {
    const contract = state.board.find((entry) => entry.path === path);
    if (!contract || !after) return false;
    const [bytes = new Uint8Array()] = await objects.readBlobs([after.blob]);
    return contract.history.some(({ value }) => Buffer.from(value).equals(bytes));
  }

  /** Whether a move would change nothing. It is worth asking only where a move would end a server. */
  async function holdsExactly(commit: string, base: string): Promise<boolean> {
    if (copy.base !== base || !environment.mayHaveServer()) return false;
    const captured = await copy.capture();
    const differences = await objects.changes(await worker.commit(captured), commit);
    return differences.length === 0 && (await copy.listDropped(captured, [])).length === 0;
  }

  const worker: Worker = {
    ...environment,
    ...createReadAccess(context, copy),
    runContext: context,
    task,
    async writable(given, waiter, options) {
      const target = await copy.resolve(given, options);
      if (!protection(state, config, target.path)) await askToWriteOutside(journal, target.path, waiter);
      const fault = writeFault(state, config, task, target.path);
      if (fault) throw new Refusal(fault);
      mayHaveWritten = true;
      return target;
    },
    // Code that its author tries is worth trying for the others too.
    async run(request, waiter) {
      if (mayHaveWritten) await worker.shareDraft();
      return environment.run(request, waiter);
    },
    async shareDraft() {
      if (!drafts.isWanted()) return;
      mayHaveWritten = false;
      const { own } = await worker.listChanges();
      if (own.length > 0) await drafts.share({ commit: await worker.commit(own), files: own.map(({ path }) => path) });
    },
    async refreshContracts() {
      for (const entry of state.board) {
        const { key, path, history } = entry;
        if (!path || history.length === (written.get(key) ?? 1)) continue;
        written.set(key, history.length);
        await copy.write(path, Buffer.from(currentValue(entry))).catch((error: unknown) => {
          // A command has put something in the file's way. That never reaches the head, and the news has the value.
          if (!(error instanceof Refusal)) throw error;
        });
      }
    },
    async listChanges() {
      const own: Change[] = [];
      const strays: Change[] = [];
      const isFromDraft = await drafts.recognizeTaken();
      for (const change of await copy.capture()) {
        if (!writeFault(state, config, task, change.path)) own.push(change);
        else if (isFromDraft(change)) continue;
        else if (!environment.isFromSetup(change) && !(await isContractAsWritten(change))) strays.push(change);
      }
      return { own, strays };
    },
    async commit(changes) {
      if (changes.length === 0) return copy.base;
      return (await objects.commit(copy.base, new Map(changes.map(({ path, after }) => [path, after])))).commit;
    },
    async keepPartialWork() {
      const { own } = await worker.listChanges();
      if (own.length === 0) return [];
      return [
        {
          type: "partial_kept",
          task: task.spec.id,
          commit: await worker.commit(own),
          files: own.map(({ path }) => path),
        },
      ];
    },
    async update() {
      if (copy.base === getHead(state).commit && task.taken.length === 0) return "";
      const { own, strays } = await worker.listChanges();
      // A formatter's change to another task's draft would conflict with that task's own work.
      const kept = strays.filter(({ path }) => !task.taken.some(({ files }) => files.includes(path)));
      const { conflicts } = await worker.catchUp(await worker.commit([...own, ...kept]));
      if (conflicts.length === 0) return " Your copy now holds all that has been merged.";
      return ` What has been merged conflicts with your work. Settle the markers in ${conflicts.join(", ")}.`;
    },
    async catchUp(commit) {
      await context.withHead(() => writeContracts(context));
      const head = getHead(state).commit;
      const { version, conflicts } = await objects.merge(commit, head);
      // On record before the markers are in the files, so that no crash can let them pass for the agent's work.
      if (conflicts.length > 0)
        journal.record({ type: "finish_refused", task: task.spec.id, reason: "conflict", files: conflicts });
      const withDrafts = await drafts.layOver(version.commit);
      if (!(await holdsExactly(withDrafts, head))) {
        await copy.moveTo(withDrafts, head);
        written.clear();
      }
      return { commit: version.commit, conflicts };
    },
  };
  return worker;
}
