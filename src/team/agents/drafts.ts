import type { Draft } from "../../run/schema/events";
import type { StoredFile, Version } from "../../run/schema/revision";
import { findTask } from "../../run/state/queries";
import type { TaskState } from "../../run/state/state";
import type { Change, Objects } from "../../workspace/workspace";
import type { RunContext } from "../context";
import { getHead } from "../jobs/head";
import { toSignature } from "./environment";

// A task runs its code against others' unmerged files. Those lie in its copy, and are never part of its own work.

export interface Drafts {
  /** Whether another task, or the reviewer of a team, could use one. */
  isWanted(): boolean;
  /** Does nothing if the last draft is the same. */
  share(draft: Draft): Promise<void>;
  /** Gives a test of whether a change in the copy came with a draft that was taken. */
  recognizeTaken(): Promise<(change: Change) => boolean>;
  /** The commit with the latest taken draft of each task that is still in the pass that shared it. */
  layOver(commit: string): Promise<string>;
}

/** Null stands for a file that the draft removes. */
type DraftFile = [path: string, file: StoredFile | null];

async function listDraftFiles(objects: Objects, { commit, files }: Draft): Promise<DraftFile[]> {
  const found = await objects.find(commit, files);
  return files.map((path) => [path, found.get(path) ?? null]);
}

/** The head with every task's draft laid over it, which is what the head will be if no task changes anything more. */
export async function previewHead({ journal: { state }, workspace: { objects } }: RunContext): Promise<Version> {
  const head = getHead(state);
  const drafts = state.tasks.flatMap(({ draft }) => draft ?? []);
  if (drafts.length === 0) return head;
  const files = await Promise.all(drafts.map((draft) => listDraftFiles(objects, draft)));
  return objects.commit(head.commit, new Map(files.flat()));
}

export function trackDrafts({ journal, workspace: { objects } }: RunContext, task: TaskState): Drafts {
  const { state } = journal;
  const known = new Map<string, DraftFile[]>();

  async function listFiles(draft: Draft): Promise<DraftFile[]> {
    if (!known.has(draft.commit)) known.set(draft.commit, await listDraftFiles(objects, draft));
    return known.get(draft.commit) ?? [];
  }

  return {
    isWanted: () => state.tasks.includes(task) && state.tasks.length > 1,
    async share(draft) {
      const last = task.draft;
      if (last && (await objects.changes(last.commit, draft.commit)).length === 0) return;
      if (task.status === "running") journal.record({ type: "draft_shared", task: task.spec.id, ...draft });
    },
    async recognizeTaken() {
      const files = (await Promise.all(task.taken.map(listFiles))).flat();
      const signatures = new Set(files.map(([path, after]) => toSignature({ path, after })));
      return (change) => signatures.has(toSignature(change));
    },
    async layOver(commit) {
      const latest = new Map(task.taken.map((draft) => [draft.task, draft]));
      const unmerged = [...latest.values()].filter((taken) => {
        const author = findTask(state, taken.task);
        return author?.status === "running" && author.pass === taken.pass;
      });
      if (unmerged.length === 0) return commit;
      const files = (await Promise.all(unmerged.map(listFiles))).flat();
      return (await objects.commit(commit, new Map(files))).commit;
    },
  };
}
