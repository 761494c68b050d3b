import { Refusal } from "../../run/errors";
import { confine, type Located } from "../guard/confine";
import { isSecretLikeFixture } from "../guard/secrets";
import { isUnder } from "../paths";
import { notFound, readLocated, refuseOversized, select } from "../search/reading";
import { grep, walk } from "../search/ripgrep";
import type { Buffers, Files } from "../workspace";
import { isInstalled } from "./installed";
import { unsavedFiles } from "./unsaved";
import type { UserFolder } from "./user-folder";

export function ignoredFile(path: string): Refusal {
  return new Refusal(
    `${path} is ignored by git, so agents can read it only if the user names it. Work from the source files.`,
  );
}

export async function readIgnoredFile(userFolder: UserFolder, asked: string): Promise<Uint8Array | undefined> {
  const located = confine(userFolder, asked);
  const { path, stats } = located;
  if (!stats?.isFile() || userFolder.isExcluded(path)) return undefined;
  const sources = await userFolder.ignoreSources([path]);
  return sources.size > 0 ? readLocated(userFolder, located) : undefined;
}

/** The user's folder under a snapshot's rules, without the wait for one. Installed dependencies can be read too. */
export function liveFiles(userFolder: UserFolder, program: string, buffers: Buffers | undefined): Files {
  const { root } = userFolder;
  const ripgrep = { program, root };

  const locate = async (asked = ""): Promise<Located> => {
    if (isSecretLikeFixture(asked)) await userFolder.listed();
    const located = confine(userFolder, asked);
    if (userFolder.isExcluded(located.path)) throw notFound(located.path);
    return located;
  };

  const filesAround = async ({ path, stats }: Located): Promise<string[]> => {
    if (stats && isInstalled(root, path))
      return (await walk(ripgrep, path)).filter((file) => !userFolder.isSecret(file));
    const { files } = await userFolder.list();
    const unsaved = [...(await unsavedFiles(userFolder, buffers)).keys()];
    const paths = [...files, ...unsaved.filter((file) => !files.has(file))];
    if (path === "" || paths.some((file) => isUnder(path, file))) return paths;
    if (!stats) throw notFound(path);
    if ((await userFolder.ignoreSources([path])).size > 0) throw ignoredFile(path);
    return [];
  };

  const list: Files["list"] = async ({ path, glob }) => {
    const located = await locate(path);
    return select(await filesAround(located), located.path, glob);
  };

  return {
    list,
    search: async (query) => grep(ripgrep, query, await list(query), await unsavedFiles(userFolder, buffers)),
    async read(asked) {
      const located = await locate(asked);
      const { path } = located;
      const unsaved = (await unsavedFiles(userFolder, buffers)).get(path);
      if (unsaved) {
        refuseOversized(path, unsaved.length);
        return unsaved;
      }
      if (located.stats?.isFile() && !isInstalled(root, path)) {
        const isListed = (await userFolder.listed()).files.has(path) || (await userFolder.list()).files.has(path);
        if (!isListed) throw ignoredFile(path);
      }
      return readLocated(userFolder, located);
    },
  };
}
