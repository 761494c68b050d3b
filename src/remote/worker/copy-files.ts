import type { Edit } from "../../workspace/copies/mirror";
import { removeTree } from "../../workspace/copies/remove";
import type { Copy } from "../../workspace/workspace";
import { withSmallContents } from "../edits";
import type { Edits, Input, News } from "../protocol";
import type { WorkerProject } from "./projects";

/** The files of a leased copy. No process of the copy may run during a call, or it could lead one out by a link. */
export interface CopyFiles {
  getCopy(): Copy;
  checkOut(input: Input<"checkOut">): Promise<Copy>;
  hasSecretFiles(): boolean;
  apply(edits: Edits): Promise<void>;
  /** Notes what commands have changed since the last call, and gives those paths. */
  noteChanges(): Promise<string[]>;
  /** Repeats what a client has not confirmed, since an answer can be lost. */
  getNews(since: number): Promise<News>;
  /** Leaves nothing of the task. With `keepsBase`, the base's files stay, which saves the next copy most of its time. */
  clear(options: { keepsBase: boolean }): Promise<void>;
}

export function createCopyFiles({ workspace, noteCommit }: WorkerProject, owner: string): CopyFiles {
  const unconfirmed = new Map<string, { edit: Edit; version: number }>();
  let version = 0;
  let copy: Copy | undefined;
  let hasSecretFiles = false;

  function getCopy(): Copy {
    if (!copy) throw new Error("Nothing has been checked out.");
    return copy;
  }

  async function noteChanges(): Promise<string[]> {
    const edits = await getCopy().mirror.takeEdits({ ignored: false });
    version += 1;
    for (const edit of edits) unconfirmed.set(edit.path, { edit, version });
    return edits.map(({ path }) => path);
  }

  return {
    getCopy,
    noteChanges,
    hasSecretFiles: () => hasSecretFiles,
    async checkOut({ commit, secretFiles, resetsCaches }) {
      if (copy) await copy.moveTo(commit, commit);
      else copy = await workspace.claimCopy(owner, commit);
      if (resetsCaches) await copy.resetCaches();
      await Promise.all([copy.prepareForCommands(), copy.mirror.restart(), noteCommit(commit)]);
      hasSecretFiles ||= secretFiles.length > 0;
      await copy.mirror.writeSecretFiles(secretFiles);
      unconfirmed.clear();
      return copy;
    },
    async apply({ list, blobs }) {
      await workspace.objects.writeBlobs(blobs);
      await getCopy().mirror.apply(list);
      for (const { path } of list) unconfirmed.delete(path);
    },
    async getNews(since) {
      await noteChanges();
      for (const [path, noted] of unconfirmed) if (noted.version <= since) unconfirmed.delete(path);
      const list = [...unconfirmed.values()].map(({ edit }) => edit);
      return { edits: await withSmallContents(workspace.objects, list), version, hasStash: getCopy().hasStash() };
    },
    async clear({ keepsBase }) {
      try {
        if (copy && keepsBase && !hasSecretFiles) await workspace.claimCopy(owner, copy.base);
        else if (copy) await Promise.all([removeTree(copy.root), removeTree(copy.temp)]);
      } finally {
        await workspace.releaseCopies((holder) => holder === owner);
      }
    },
  };
}
