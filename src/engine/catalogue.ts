import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isLocked } from "../disk/lock";
import { writeWhole } from "../disk/whole-file";
import { recordsOf, type TaskRecord } from "../roles/track-record";
import { UserError } from "../run/errors";
import { isActive, totalOf } from "../run/queries";
import { journalFile } from "../store/journal";
import type { RunSummary } from "./api";
import { type Place, runsDir } from "./home";
import { openRecord, type RunRecord } from "./record";

// A project's runs. Beside each journal lies a digest, so that listing them folds none. It is only a cache.

interface Digest {
  journal_bytes: number;
  summary: RunSummary;
  records: TaskRecord[];
}

const RUNS_ON_RECORD = 20;
const REQUEST_CHARACTERS = 300;

/** Ids sort by time. */
export function newRunId(): string {
  const [date, time] = new Date()
    .toISOString()
    .replace(/[-:.Z]/g, "")
    .split("T");
  return `${date}-${time?.slice(0, 6)}-${time?.slice(6)}${randomBytes(1).toString("hex")}`;
}

/** Newest first. */
export function runIds(place: Place): string[] {
  const dir = runsDir(place);
  return existsSync(dir)
    ? readdirSync(dir)
        .filter((id) => existsSync(journalFile(join(dir, id))))
        .sort()
        .reverse()
    : [];
}

export function findRun(place: Place, id?: string): RunRecord {
  const ids = runIds(place);
  const found = id === undefined ? ids[0] : ids.find((known) => known === id);
  if (found) return openRecord(join(runsDir(place), found));
  throw new UserError(
    id === undefined
      ? `${place.folder} has no runs yet. Start one first.`
      : `This folder has no run "${id}". List its runs to see their ids.`,
  );
}

export async function saveDigest({ dir, state }: RunRecord): Promise<Digest> {
  const { id, request, status, startedAt, spend } = state;
  const summary = {
    id,
    request: request.slice(0, REQUEST_CHARACTERS),
    status,
    startedAt,
    cost_usd: totalOf(spend).cost_usd,
  };
  const digest = { journal_bytes: statSync(journalFile(dir)).size, summary, records: recordsOf(state) };
  // On a full disk the listing is slower, and no worse.
  await writeWhole(join(dir, "digest.json"), Buffer.from(JSON.stringify(digest))).catch(() => {});
  return digest;
}

function savedDigest(dir: string): Digest | undefined {
  try {
    const digest: Digest = JSON.parse(readFileSync(join(dir, "digest.json"), "utf8"));
    return digest.journal_bytes === statSync(journalFile(dir)).size ? digest : undefined;
  } catch {
    return undefined;
  }
}

export async function listRuns(place: Place): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for (const id of runIds(place)) {
    const dir = join(runsDir(place), id);
    try {
      const { summary } = savedDigest(dir) ?? (await saveDigest(openRecord(dir)));
      summaries.push(isActive(summary.status) && !isLocked(dir) ? { ...summary, status: "paused" } : summary);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      summaries.push({
        id,
        request: error.message,
        status: "failed",
        startedAt: statSync(dir).mtimeMs,
        cost_usd: null,
      });
    }
  }
  return summaries;
}

export function trackRecords(place: Place): TaskRecord[] {
  return runIds(place)
    .slice(0, RUNS_ON_RECORD)
    .flatMap((id) => savedDigest(join(runsDir(place), id))?.records ?? []);
}
