import { existsSync, type Stats, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { fromRepositoryPath } from "../../run/package-paths";
import { createSharedFileRule } from "../guard/secrets";
import { hasRealParents, isBeyondLink } from "../paths";
import { isVirtualEnvironment } from "../source/installed";
import { findLeftOut } from "../source/left-out";
import type { CommandNeeds } from "../workspace";
import type { Checkout } from "./checkout";
import { createCommandRepository } from "./command-repository";
import { type CopyRoute, copyInstalled, PNPM_RECORD } from "./dependencies";
import { findEnvExamples, writeEnvFiles } from "./env-files";
import { GO_CACHE, readSlotState, updateState } from "./pool";
import { removeWithin } from "./remove";

function getPnpmStore({ temp }: Checkout): string {
  return join(temp, "pnpm-store");
}

/** Puts into a copy what commands need and commits do not carry. */
export async function prepare(checkout: Checkout, owner: string, base: string, signal?: AbortSignal): Promise<void> {
  const { userFolder, root } = checkout;
  const leftOut = await findLeftOut(userFolder, await userFolder.listed());
  const installed = leftOut.installed.filter((path) => hasRealParents(root, path));
  const shared = leftOut.secrets
    .filter(createSharedFileRule(userFolder.shareSecrets))
    .filter((path) => !isBeyondLink(root, path));
  for (const path of readSlotState(checkout).installed ?? [])
    if (!installed.includes(path)) await removeWithin(root, path);
  await updateState(checkout, owner, { installed, shared });

  // Links are followed here: a `node_modules` or an `.env` that is one becomes the copy's own.
  const sourceAt = (path: string): Stats | undefined =>
    statSync(join(userFolder.root, path), { throwIfNoEntry: false });
  const route: CopyRoute = {
    from: [userFolder.root, userFolder.folder],
    to: root,
    pnpmStore: getPnpmStore(checkout),
    signal,
  };
  for (const path of installed) await copyInstalled(route, path, sourceAt(path));
  for (const path of shared)
    if (sourceAt(path)?.isFile())
      await writeWhole(join(root, path), await readFile(join(userFolder.root, path)), { mode: 0o600 });
  const examples = await findEnvExamples(checkout, shared);
  const envFiles = [...examples.keys()];
  await updateState(checkout, owner, { envFiles });
  await writeEnvFiles(checkout, examples);
  await createCommandRepository(checkout, base, [...installed, ...shared, ...envFiles]);
  await updateState(checkout, owner, { prepared: true });
}

/** The nearest one that is not another package's: the user's, or one that a command has made under a usual name. */
function findVirtualEnvironment(root: string, installed: readonly string[], prefix: string): string | undefined {
  const countSteps = (path: string): number => fromRepositoryPath(prefix, path).split("/").length;
  const [folder] = [...installed, `${prefix}.venv`, `${prefix}venv`, ".venv"]
    .filter((path) => path.startsWith(prefix) || prefix.startsWith(path.replace(/[^/]+$/, "")))
    .filter((path) => isVirtualEnvironment(root, path))
    .sort((a, b) => countSteps(a) - countSteps(b));
  return folder && join(root, folder);
}

export function commandNeeds(checkout: Checkout, prefix: string): CommandNeeds {
  const { root, temp, store } = checkout;
  const { installed = [], envFiles = [] } = readSlotState(checkout);
  const needs: CommandNeeds = {
    env: { GOCACHE: join(temp, GO_CACHE) },
    path: [],
    readable: [join(store.path, "objects")],
    envFiles,
  };
  const python = findVirtualEnvironment(root, installed, prefix);
  if (python) {
    needs.env.VIRTUAL_ENV = python;
    needs.path.push(join(python, process.platform === "win32" ? "Scripts" : "bin"));
  }
  // npm warns of a setting that it does not know, so this is only for projects that use pnpm.
  if (installed.some((folder) => existsSync(join(checkout.userFolder.root, folder, "..", PNPM_RECORD))))
    for (const name of ["npm_config_store_dir", "pnpm_config_store_dir"]) needs.env[name] = getPnpmStore(checkout);
  return needs;
}
