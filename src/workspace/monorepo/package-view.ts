import { isAbsolute, join, posix } from "node:path";
import { Refusal } from "../../run/errors";
import { fromRepositoryPath, toRepositoryPath } from "../../run/package-paths";
import type { Buffers, Copy, Files, Objects, Workspace } from "../workspace";

// Snapshots and copies hold the whole repository. Here they get the paths that everything else uses, which are relative
// to the opened package.

interface Translation {
  prefix: string;
  toRepository(path: string): string;
  toPackage(path: string): string;
  withPackagePath<Item extends { path: string }>(item: Item): Item;
  /** Does work on the paths that a model gave. A refusal names them as the model did. */
  withAsked<Result>(asked: string[], work: (...paths: string[]) => Promise<Result>): Promise<Result>;
}

function createTranslation(prefix: string): Translation {
  const toRepository = (path: string): string => (isAbsolute(path) ? path : toRepositoryPath(prefix, path));
  const toPackage = (path: string): string => fromRepositoryPath(prefix, path);
  return {
    prefix,
    toRepository,
    toPackage,
    withPackagePath: (item) => ({ ...item, path: toPackage(item.path) }),
    async withAsked(asked, work) {
      try {
        return await work(...asked.map(toRepository));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const named = asked.find((path) => error.message.startsWith(`${toRepository(path)} `));
        throw named ? new Refusal(named + error.message.slice(toRepository(named).length)) : error;
      }
    },
  };
}

function viewFiles(files: Files, { toRepository, toPackage, withPackagePath, withAsked }: Translation): Files {
  /** A glob may start from the folder that is searched, or from the package. */
  function translateGlob(folder: string, glob: string | undefined): string | undefined {
    return glob?.startsWith(posix.join(folder, "/")) && folder !== "" ? toRepository(glob) : glob;
  }
  return {
    read: (asked) => withAsked([asked], files.read),
    async list({ path: folder = "", glob }) {
      const paths = await withAsked([folder], (path) => files.list({ path, glob: translateGlob(folder, glob) }));
      return paths.map(toPackage).sort();
    },
    async search(query) {
      const { path: folder = "" } = query;
      const glob = translateGlob(folder, query.glob);
      const matches = await withAsked([folder], (path) => files.search({ ...query, path, glob }));
      return matches.map(withPackagePath);
    },
  };
}

function viewObjects(objects: Objects, { toRepository, toPackage, withPackagePath }: Translation): Objects {
  return {
    ...objects,
    async find(commit, paths) {
      const found = await objects.find(commit, paths.map(toRepository));
      return new Map([...found].map(([path, file]) => [toPackage(path), file]));
    },
    changes: async (from, to) => (await objects.changes(from, to)).map(withPackagePath),
    commit: (from, files, parents) =>
      objects.commit(from, new Map([...files].map(([path, file]) => [toRepository(path), file])), parents),
    async merge(ours, theirs) {
      const { version, conflicts } = await objects.merge(ours, theirs);
      return { version, conflicts: conflicts.map(toPackage) };
    },
  };
}

function viewCopy(copy: Copy, translation: Translation): Copy {
  const { prefix, toRepository, toPackage, withPackagePath, withAsked } = translation;
  return {
    ...copy,
    ...viewFiles(copy, translation),
    folder: join(copy.root, prefix.slice(0, -1)),
    get base() {
      return copy.base;
    },
    resolve: (asked, options) => withAsked([asked], (path) => copy.resolve(path, options)).then(withPackagePath),
    write: (asked, content) => withAsked([asked], (path) => copy.write(path, content)),
    remove: (asked) => withAsked([asked], copy.remove),
    move: (from, to) => withAsked([from, to], copy.move),
    capture: async () => (await copy.capture()).map(withPackagePath),
    async listDropped(captured, written) {
      const changes = captured.map((change) => ({ ...change, path: toRepository(change.path) }));
      return (await copy.listDropped(changes, written.map(toRepository))).map(withPackagePath);
    },
    async prepareForCommands(signal, envFiles) {
      const needs = await copy.prepareForCommands(signal, envFiles?.map(toRepository));
      return { ...needs, subfolder: prefix, envFiles: needs.envFiles.map(toPackage) };
    },
  };
}

/** The editor's unsaved text, by its paths in the repository. */
export function toRepositoryBuffers(buffers: Buffers, prefix: string): Buffers {
  return {
    unsaved: async () =>
      new Map([...(await buffers.unsaved())].map(([path, bytes]) => [toRepositoryPath(prefix, path), bytes])),
    replace: (path, expected, next) => buffers.replace(fromRepositoryPath(prefix, path), expected, next),
  };
}

export function viewFromPackage(repository: Workspace, prefix: string): Workspace {
  const translation = createTranslation(prefix);
  const { toPackage, withAsked } = translation;
  return {
    ...repository,
    objects: viewObjects(repository.objects, translation),
    live: viewFiles(repository.live, translation),
    readIgnored: (asked) => withAsked([asked], repository.readIgnored),
    async listCommittedEnvFiles() {
      const paths = (await repository.listCommittedEnvFiles()).map(toPackage);
      // Those of other packages are not this one's concern.
      return paths.filter((path) => !/^(\.\.\/)+[^.][^/]*\//.test(path));
    },
    async snapshot(signal) {
      const { version, withheld, oversized } = await repository.snapshot(signal);
      return { version, withheld: withheld.map(toPackage), oversized: oversized.map(toPackage) };
    },
    claimCopy: async (owner, commit) => viewCopy(await repository.claimCopy(owner, commit), translation),
    async reclaimCopy(owner) {
      const copy = await repository.reclaimCopy(owner);
      return copy && viewCopy(copy, translation);
    },
  };
}
