import { setTimeout as sleep } from "node:timers/promises";
import type { CodeError } from "../../language/analyzer";
import { Refusal } from "../../run/errors";
import { escapeTags } from "../../text/marks";
import { truncateMiddle } from "../../text/truncate";
import type { CopyLanguages } from "./language";

/** Gives what to tell an agent after a reply that edited these files, if anything. */
type ErrorNews = (edited: readonly string[], signal: AbortSignal) => Promise<string | undefined>;

interface Comparison {
  commit: string;
  finished: Promise<void>;
  errors?: CodeError[];
}

const WAIT_MS = 8_000;
const MOST_ERRORS = 20;
const MESSAGE_CHARACTERS = 500;

function describeErrors(errors: readonly CodeError[]): string {
  const lines = errors
    .slice(0, MOST_ERRORS)
    .map(({ path, line, message }) => `${path}:${line}: ${truncateMiddle(message, MESSAGE_CHARACTERS)}`);
  if (errors.length > MOST_ERRORS) lines.push(`[And ${errors.length - MOST_ERRORS} more.]`);
  return ["The language server finds these new errors after your edits:", ...lines].join("\n");
}

/** A slow server holds up no step for long. Its errors come with a later step, unless edits have outdated them. */
export function trackNewErrors(
  languages: Pick<CopyLanguages, "hasServer" | "commitFiles" | "prepareComparison">,
  base: string,
  mask: (text: string) => Promise<string>,
  waitMs = WAIT_MS,
): ErrorNews {
  let toldOf = base;
  const editedSince = new Set<string>();
  let hasUnseenEdits = false;
  let pending: Comparison | undefined;
  /** The first one also waits for the server to start, so one slow comparison says nothing yet. */
  let slowInARow = 0;

  async function startComparison(): Promise<Comparison> {
    const commit = await languages.commitFiles();
    const compare = await languages.prepareComparison(toldOf, commit, editedSince);
    const startedAt = performance.now();
    const comparison: Comparison = {
      commit,
      finished: compare().then((errors) => {
        slowInARow = performance.now() - startedAt > waitMs ? slowInARow + 1 : 0;
        comparison.errors = errors;
      }),
    };
    return comparison;
  }

  return async (edited, signal) => {
    for (const path of edited.filter(languages.hasServer)) {
      editedSince.add(path);
      hasUnseenEdits = true;
    }
    const isUnderWay = pending !== undefined && !pending.errors;
    if (hasUnseenEdits && !isUnderWay) {
      try {
        pending = await startComparison();
      } catch (error) {
        // The copy could not be read just now. The next step tries again.
        if (error instanceof Refusal) return undefined;
        throw error;
      }
      hasUnseenEdits = false;
      if (slowInARow < 2) await Promise.race([pending.finished, sleep(waitMs, undefined, { signal, ref: false })]);
    }
    if (!pending?.errors) return undefined;
    const { commit, errors } = pending;
    toldOf = commit;
    editedSince.clear();
    pending = undefined;
    return errors.length > 0 ? escapeTags(await mask(describeErrors(errors))) : undefined;
  };
}
