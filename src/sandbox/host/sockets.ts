import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findRealPaths, listFolder } from "./paths";

// On Linux a command can connect to any socket that it can see, even in a folder that is read-only. Abstract sockets
// belong to a network, and the command's is not the host's.

const MAX_ENTRIES_SEARCHED = 10_000;

/** The host's sockets: those that the kernel lists, and those in `folders`, which a container may have made. */
export function listHostSockets(folders: readonly string[]): string[] {
  const bound = readFileSync("/proc/net/unix", "utf8").match(/(?<=\d )\/.*/g) ?? [];
  return findRealPaths([...new Set(bound), ...folders.flatMap(findSockets)]);
}

/** Nearest first, since a folder of data can be endless. */
function findSockets(root: string): string[] {
  const sockets: string[] = [];
  const folders = [root];
  let searched = 0;
  for (const folder of folders) {
    if (searched > MAX_ENTRIES_SEARCHED) break;
    for (const entry of listFolder(folder)) {
      searched += 1;
      if (entry.isSocket()) sockets.push(join(folder, entry.name));
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
    }
  }
  return sockets;
}
