import { type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../disk/whole-file";
import type { Checkout } from "./checkout";
import { isVirtualEnvironment } from "./installed";
import { findLeftOut } from "./left-out";
import { mirror } from "./mirror";
import { createOwnGit } from "./own-git";
import { hasRealParents, isBeyondLink } from "./paths";
import { stateOf, updateState } from "./pool";
import { removeWithin } from "./remove";
import { sharedBy } from "./secrets";
import type { CommandNeeds } from "./workspace";

/** Puts into a copy what commands need and commits do not carry. */
export async function prepare(checkout: Checkout, owner: string, base: string): Promise<void> {
  const { project, root } = checkout;
  const leftOut = await findLeftOut(project, await project.listed());
  const installed = leftOut.installed.filter((path) => hasRealParents(root, path));
  const shared = leftOut.secrets.filter(sharedBy(project.shareSecrets)).filter((path) => !isBeyondLink(root, path));
  for (const path of stateOf(checkout).installed ?? []) if (!installed.includes(path)) await removeWithin(root, path);
  await updateState(checkout, owner, { installed, shared });

  // Links are followed here: a `node_modules` or an `.env` that is one becomes the copy's own.
  const sourceAt = (path: string): Stats | undefined => statSync(join(project.root, path), { throwIfNoEntry: false });
  for (const path of installed) await mirror({ from: [project.root, project.folder], to: root }, path, sourceAt(path));
  for (const path of shared)
    if (sourceAt(path)?.isFile())
      await writeWhole(join(root, path), await readFile(join(project.root, path)), { mode: 0o600 });
  await createOwnGit(checkout, base, [...installed, ...shared]);
  await updateState(checkout, owner, { prepared: true });
}

/** Activates the outermost virtual environment: the user's, or one that a command has made under a usual name. */
export function commandNeeds(checkout: Checkout): CommandNeeds {
  const { root, store } = checkout;
  const readable = [join(store.path, "objects")];
  const [folder] = [...(stateOf(checkout).installed ?? []), ".venv", "venv"]
    .filter((path) => isVirtualEnvironment(root, path))
    .sort((a, b) => a.split("/").length - b.split("/").length);
  if (!folder) return { env: {}, path: [], readable };
  const programs = join(root, folder, process.platform === "win32" ? "Scripts" : "bin");
  return { env: { VIRTUAL_ENV: join(root, folder) }, path: [programs], readable };
}
