import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../disk/whole-file";

// Only one process writes a run's journal. Others leave it letters in a folder.

const LETTER = /^\d+-[\da-f-]+\.json$/;

/** Gives the letter's file, which is gone once it has been read. */
export async function enqueueCommand(inbox: string, letter: unknown): Promise<string> {
  mkdirSync(inbox, { recursive: true });
  const file = join(inbox, `${Date.now()}-${randomUUID()}.json`);
  await writeWhole(file, Buffer.from(JSON.stringify(letter)));
  return file;
}

/** Hands over each waiting letter, oldest first, and removes it. */
export function drainCommands(inbox: string, read: (letter: unknown) => void): void {
  mkdirSync(inbox, { recursive: true });
  for (const name of readdirSync(inbox).sort()) {
    if (!LETTER.test(name)) continue;
    try {
      read(JSON.parse(readFileSync(join(inbox, name), "utf8")));
    } finally {
      rmSync(join(inbox, name), { force: true });
    }
  }
}
