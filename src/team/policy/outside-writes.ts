import { PACKAGE_MANAGERS } from "../../proposal/diff/generated";
import { matcher } from "../../run/glob";
import { askUser, notice, type RunJournal, type Waiter } from "../../run/journal";
import { isOutside, withoutWayUp } from "../../run/package-paths";
import { ALLOW, REFUSE } from "../../run/schema/asks";
import type { RunState } from "../../run/state/state";

// In a monorepo's package, agents read the whole repository, and change the rest of it only if the user allows.

const TOPIC = "outside_writes";
const QUESTION =
  "An agent wants to change this, outside the folder that you opened. Allow changes anywhere in the repository for this run?";
const LOCKFILES = [...PACKAGE_MANAGERS.map(({ lockfile }) => lockfile), "go.work.sum"];

/** A package's own dependencies are recorded in the lockfile of a folder above it. */
function isRootLockfile(path: string): boolean {
  return isOutside(path) && LOCKFILES.includes(withoutWayUp(path));
}

export function needsConsentToWrite({ settings, asks }: RunState, path: string): boolean {
  if (!isOutside(path) || isRootLockfile(path)) return false;
  if (asks.some(({ id, answer }) => id === `run:consent:${TOPIC}` && answer === ALLOW)) return false;
  const allowed = settings.allow_write.flatMap((glob) => [glob, `${glob.replace(/\/$/, "")}/**`]);
  return !matcher(allowed)(path);
}

/** Asks once in a run. */
export async function askToWriteOutside(journal: RunJournal, path: string, waiter: Waiter): Promise<void> {
  if (!needsConsentToWrite(journal.state, path)) return;
  const answer = await askUser(
    journal,
    { ...waiter, key: "run" },
    {
      kind: "consent",
      topic: TOPIC,
      text: QUESTION,
      detail: path,
      options: [ALLOW, REFUSE],
    },
  );
  if (answer === null)
    notice(
      journal,
      `An agent wanted to change ${path}, outside the opened folder. Nobody was there to allow it: pass --allow-write ${path}, or set allow_write.`,
    );
}
