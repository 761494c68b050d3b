import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import type { StoredFile } from "../../run/schema/revision";
import { asRecords, records } from "../git/git";
import { copyIndex } from "../git/store";
import { createSharedFileRule } from "../guard/secrets";
import { entryAt } from "../paths";
import { findLeftOut } from "../source/left-out";
import { classify, listModified, stage } from "../source/stage";
import type { Change } from "../workspace";
import { type Checkout, diffIndex, excludeInstalled, gitOnCheckout, listUntracked } from "./checkout";
import { atEntry } from "./open-folder";
import { readSlotState, updateState } from "./pool";
import { removeTree, removeWithin } from "./remove";

/** What is now at a path. Null if it was removed. */
export interface Edit {
  path: string;
  file: StoredFile | null;
  bytes: number;
}

interface SecretFile {
  path: string;
  content: Uint8Array;
}

/**
 * Keeps a copy in step with its twin on another machine, by telling what has changed since it last told. Its paths are
 * from the copy's root, also in a monorepo's package. Calls must not overlap.
 */
export interface Mirror {
  /** Takes the twin to hold the base and nothing else. */
  restart(): Promise<void>;
  /** Never gives a secret file. With `ignored`, it gives files that git ignores too, unless commands have run here. */
  takeEdits(options: { ignored: boolean }): Promise<Edit[]>;
  /** Makes the twin's edits here. Their paths must have been judged, and their blobs be in the store. */
  apply(edits: readonly Edit[]): Promise<void>;
  /** The files that both hold, as of the last call. */
  listFiles(): Promise<{ path: string; version: string }[]>;
  /** Whether this is one of those files, or a folder with one. */
  holds(path: string): Promise<boolean>;
  /** The files here that the twin lacks and that match the glob, outside `node_modules`. */
  findUnmirrored(glob: string): Promise<string[]>;
  /** All that commands have made here and the twin lacks. A whole folder is one entry. */
  listUnmirrored(): Promise<string[]>;
  isSecret(path: string): boolean;
  /** The user's secret files that match these globs. */
  readSecretFiles(globs: readonly string[]): Promise<SecretFile[]>;
  /** They are removed when the copy is released. */
  writeSecretFiles(files: readonly SecretFile[]): Promise<void>;
}

const NO_BLOB = "0".repeat(40);

const isSame = (a: StoredFile | null, b: StoredFile | null): boolean => a?.blob === b?.blob && a?.mode === b?.mode;

export function createMirror(checkout: Checkout, owner: string, getBase: () => string): Mirror {
  const { root, userFolder } = checkout;
  /** An index of its own holds the files as the twin has them. */
  const mirrored: Checkout = { ...checkout, index: join(checkout.dir, "mirror-index") };
  const listOthers = async (...flags: string[]): Promise<string[]> =>
    records(await gitOnCheckout(mirrored)(["ls-files", "-z", "--others", ...flags]));
  let base = getBase();
  /** How the twin differs from the base. Unknown until the first edits have been taken. */
  let agreed: Map<string, Change> | undefined;

  async function readDifferences(): Promise<Map<string, Change>> {
    return new Map((await diffIndex(gitOnCheckout(mirrored), base)).map((change) => [change.path, change]));
  }

  function listNewFiles(ignored: boolean): Promise<string[]> {
    const hasRunCommands = readSlotState(checkout).prepared;
    return ignored && !hasRunCommands ? listOthers(...excludeInstalled(checkout)) : listUntracked(mirrored);
  }

  function toEdit(path: string, file: StoredFile | null): Edit {
    return { path, file, bytes: file ? (entryAt(join(root, path))?.size ?? 0) : 0 };
  }

  return {
    async restart() {
      await removeTree(`${mirrored.index}.lock`);
      await copyIndex(checkout.index, mirrored.index);
      base = getBase();
      agreed = undefined;
    },
    async takeEdits({ ignored }) {
      const git = gitOnCheckout(mirrored);
      const [changed, added] = await Promise.all([listModified(git), listNewFiles(ignored)]);
      const { shared = [] } = readSlotState(checkout);
      const touched = [...changed, ...added].filter((path) => !shared.includes(path) && !path.endsWith("/"));
      const { storable, gone } = await classify(checkout, touched);
      if (agreed && storable.length + gone.length === 0) return [];
      await stage(git, { add: storable, remove: gone });

      const earlier = agreed ?? new Map<string, Change>();
      const now = await readDifferences();
      agreed = now;
      const isNews = ({ path, after }: Change): boolean => {
        const known = earlier.get(path);
        return !known || !isSame(known.after, after);
      };
      const reverted = [...earlier.values()].filter(({ path }) => !now.has(path));
      return [
        ...[...now.values()].filter(isNews).map(({ path, after }) => toEdit(path, after)),
        ...reverted.map(({ path, before }) => toEdit(path, before)),
      ];
    },
    async apply(edits) {
      if (edits.length === 0) return;
      const git = gitOnCheckout(mirrored);
      const removed = edits.filter(({ file }) => !file).map(({ path }) => path);
      const written = edits.filter(({ file }) => file).map(({ path }) => path);
      for (const path of removed) await removeWithin(root, path);
      const entries = [
        ...removed.map((path) => `0 ${NO_BLOB}\t${path}`),
        ...edits.flatMap(({ path, file }) => (file ? [`${file.mode} ${file.blob}\t${path}`] : [])),
      ];
      await git(["update-index", "-z", "--index-info"], { input: asRecords(entries) });
      // Git replaces a link that is in the way, and never writes through one.
      const writing = git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: asRecords(written) });
      [agreed] = await Promise.all([readDifferences(), writing]);
    },
    async listFiles() {
      return records(await gitOnCheckout(mirrored)(["ls-files", "-z", "--stage"])).map((entry) => {
        const tab = entry.indexOf("\t");
        return { path: entry.slice(tab + 1), version: entry.slice(0, tab) };
      });
    },
    holds: async (path) => (await gitOnCheckout(mirrored)(["--literal-pathspecs", "ls-files", "--", path])).length > 0,
    findUnmirrored: (glob) => listOthers("--exclude=node_modules", "--", `:(glob)${glob}`),
    async listUnmirrored() {
      const { envFiles = [], shared = [] } = readSlotState(checkout);
      const paths = (await listOthers("--directory")).map((path) => path.replace(/\/$/, ""));
      return paths.filter((path) => !envFiles.includes(path) && !shared.includes(path));
    },
    isSecret: checkout.isSecret,
    async readSecretFiles(globs) {
      if (globs.length === 0) return [];
      const { secrets } = await findLeftOut(userFolder, await userFolder.listed());
      const paths = secrets
        .filter(createSharedFileRule(globs))
        .filter((path) => statSync(join(userFolder.root, path), { throwIfNoEntry: false })?.isFile());
      return Promise.all(paths.map(async (path) => ({ path, content: await readFile(join(userFolder.root, path)) })));
    },
    async writeSecretFiles(files) {
      if (files.length === 0) return;
      const shared = files.map(({ path }) => path);
      const { envFiles = [] } = readSlotState(checkout);
      await updateState(checkout, owner, { shared, envFiles: envFiles.filter((path) => !shared.includes(path)) });
      for (const { path, content } of files)
        await atEntry(root, path, (address) => writeWhole(address, content, { mode: 0o600 }), { makeFolders: true });
    },
  };
}
