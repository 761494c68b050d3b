import { rename } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "./error-code";

const WAITS_MS = [10, 50, 200, 500, 1_000, 2_000];

/** Windows refuses to rename a file that another program has open, as a virus scanner has each new one for a moment. */
export async function renamePatiently(from: string, to: string): Promise<void> {
  for (const wait of process.platform === "win32" ? WAITS_MS : []) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!["EPERM", "EACCES", "EBUSY"].some((code) => hasCode(error, code))) throw error;
    }
    await sleep(wait);
  }
  await rename(from, to);
}
