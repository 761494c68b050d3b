import { constants, mkdir, open } from "node:fs/promises";
import { join, posix } from "node:path";

const FOLDER_ONLY = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * Gives `work` an address for an entry of a copy. On Linux the address goes through the entry's open folder, so it
 * stays in the copy even if a running command swaps a folder for a link meanwhile.
 */
export async function atEntry(
  root: string,
  path: string,
  work: (address: string) => Promise<void>,
  { makeFolders = false } = {},
): Promise<void> {
  const [name = "", ...rest] = path.split("/");
  const address = join(root, name);
  if (rest.length === 0) return work(address);
  if (makeFolders) await mkdir(address, { recursive: true });
  const descend = (folder: string): Promise<void> => atEntry(folder, posix.join(...rest), work, { makeFolders });
  if (process.platform !== "linux") return descend(address);
  const folder = await open(address, FOLDER_ONLY);
  await descend(`/proc/self/fd/${folder.fd}`).finally(() => folder.close());
}
