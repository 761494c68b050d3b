import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../disk/whole-file";

// Only one process writes a run's journal. Others queue their commands for it, as files in a folder.

const COMMAND_FILE = /^\d+-[\da-f-]+\.json$/;

/** Gives the command's file, which is gone once it has been read. */
export async function enqueueCommand(inbox: string, command: unknown): Promise<string> {
  mkdirSync(inbox, { recursive: true });
  const file = join(inbox, `${Date.now()}-${randomUUID()}.json`);
  await writeWhole(file, Buffer.from(JSON.stringify(command)));
  return file;
}

/** Hands over each queued command, oldest first, and removes it. */
export function drainCommands(inbox: string, handle: (command: unknown) => void): void {
  mkdirSync(inbox, { recursive: true });
  for (const name of readdirSync(inbox).sort()) {
    if (!COMMAND_FILE.test(name)) continue;
    try {
      handle(JSON.parse(readFileSync(join(inbox, name), "utf8")));
    } finally {
      rmSync(join(inbox, name), { force: true });
    }
  }
}
