import { appendFile, copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exactPattern } from "../git/git";
import { copyIndex } from "../git/store";
import { entryAt } from "../paths";
import type { Checkout } from "./checkout";
import { removeTree } from "./remove";

// A copy has a repository for its commands, so that `git diff` there shows the task's work. It uses the store's
// objects, and no work is ever taken from it.

export async function createCommandRepository(
  checkout: Checkout,
  base: string,
  leftOut: readonly string[],
): Promise<void> {
  const { store } = checkout;
  const git = join(checkout.root, ".git");
  await removeTree(git);
  for (const folder of ["objects/info", "refs/heads", "info"]) await mkdir(join(git, folder), { recursive: true });
  for (const file of ["config", "info/attributes"]) await copyFile(join(store.path, file), join(git, file));
  // The log tells of commits that were left on no branch.
  await appendFile(join(git, "config"), "[core]\n  logAllRefUpdates = true\n");
  await writeFile(join(git, "info/exclude"), ["node_modules", ...leftOut.map(exactPattern), ""].join("\n"));
  await writeFile(join(git, "objects/info/alternates"), `${join(store.path, "objects")}\n`);
  await resetCommandRepository(checkout, base);
}

/** Keeps the agent's commits and stashes. Any part of the repository may have become a link since it was made. */
export async function resetCommandRepository(checkout: Checkout, base: string): Promise<void> {
  const git = join(checkout.root, ".git");
  if (!entryAt(git)?.isDirectory()) return;
  for (const file of ["HEAD", "index", "index.lock"]) await removeTree(join(git, file));
  await writeFile(join(git, "HEAD"), `${base}\n`);
  await copyIndex(checkout.index, join(git, "index"));
}
