import { Refusal } from "../run/errors";
import { confine, type Place } from "./confine";
import { isInstalled } from "./installed";
import { filterPaced } from "./pace";
import { isUnder } from "./paths";
import type { Project } from "./project";
import { notFound, readPlace, refuseOversized, selector } from "./reading";
import { grep, walk } from "./ripgrep";
import { unsavedFiles } from "./unsaved";
import type { Buffers, Files } from "./workspace";

function outOfReach(path: string): Refusal {
  return new Refusal(
    `${path} is ignored by git, so it is the user's own and out of reach. Work from the source files.`,
  );
}

/** The user's folder under a snapshot's rules, without the wait for one. Installed dependencies can be read too. */
export function liveFiles(project: Project, ripgrep: string, buffers: Buffers | undefined): Files {
  const { root } = project;

  const locate = (asked = ""): Place & { installed: boolean } => {
    const place = confine(project, asked);
    if (project.isExcluded(place.path)) throw notFound(place.path);
    return { ...place, installed: isInstalled(root, place.path) };
  };

  const refuseEmpty = async ({ path, stats }: Place, paths: string[]): Promise<void> => {
    if (path === "" || paths.some((file) => isUnder(path, file))) return;
    if (!stats) throw notFound(path);
    if ((await project.ignoreSources([path])).size > 0) throw outOfReach(path);
  };

  return {
    async read(asked) {
      const place = locate(asked);
      const { path } = place;
      const unsaved = (await unsavedFiles(project, buffers)).get(path);
      if (unsaved) {
        refuseOversized(path, unsaved.length);
        return unsaved;
      }
      if (place.stats?.isFile() && !place.installed) {
        const isListed = (await project.listed()).files.has(path) || (await project.list()).files.has(path);
        if (!isListed) throw outOfReach(path);
      }
      return readPlace(project, place);
    },

    async list(query) {
      const place = locate(query.path);
      const isSelected = selector(place.path, query.glob);
      if (place.installed) {
        if (!place.stats) throw notFound(place.path);
        const paths = await walk({ ripgrep, root, path: place.path, withIgnored: true });
        return (await filterPaced(paths, (path) => isSelected(path) && !project.isSecret(path))).sort();
      }
      const { files } = await project.list();
      const unsaved = [...(await unsavedFiles(project, buffers)).keys()].filter((path) => !files.has(path));
      const paths = [...files, ...unsaved];
      await refuseEmpty(place, paths);
      return (await filterPaced(paths, isSelected)).sort();
    },

    async search(query) {
      const place = locate(query.path);
      const isSelected = selector(place.path, query.glob);
      const target = { ripgrep, root, path: place.path, withIgnored: place.installed };
      if (place.installed) {
        if (!place.stats) throw notFound(place.path);
        return grep(target, query, { isWanted: (path) => isSelected(path) && !project.isSecret(path) });
      }
      const { files } = await project.list();
      const unsaved = await unsavedFiles(project, buffers);
      await refuseEmpty(place, [...files, ...unsaved.keys()]);
      const isWanted = (path: string): boolean => files.has(path) && !unsaved.has(path) && isSelected(path);
      const matches = await grep(target, query, { isWanted });
      for (const [path, content] of unsaved)
        if (isSelected(path))
          matches.push(...(await grep({ ...target, path }, query, { isWanted: isSelected, content })));
      return matches.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path)).slice(0, query.limit);
    },
  };
}
