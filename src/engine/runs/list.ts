import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isLocked } from "../../disk/lock";
import { writeWhole } from "../../disk/whole-file";
import { collectTaskRecords, type TaskRecord } from "../../roles/track-record";
import { UserError } from "../../run/errors";
import { isActive, sumSpend } from "../../run/state/queries";
import { journalFile } from "../../store/journal-file";
import type { RunSummary } from "../api";
import { type ProjectContext, runsDir } from "../setup/project-context";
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
export function runIds(project: ProjectContext): string[] {
  const dir = runsDir(project);
  return existsSync(dir)
    ? readdirSync(dir)
        .filter((id) => existsSync(journalFile(join(dir, id))))
        .sort()
        .reverse()
    : [];
}

export function findRun(project: ProjectContext, id?: string): RunRecord {
  const ids = runIds(project);
  const found = id === undefined ? ids[0] : ids.find((known) => known === id);
  if (found) return openRecord(join(runsDir(project), found));
  throw new UserError(
    id === undefined
      ? `${project.folder} has no runs yet. Start one first.`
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
    cost_usd: sumSpend(spend).cost_usd,
  };
  const digest = { journal_bytes: statSync(journalFile(dir)).size, summary, records: collectTaskRecords(state) };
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

export async function listRuns(project: ProjectContext): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for (const id of runIds(project)) {
    const dir = join(runsDir(project), id);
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

export function trackRecords(project: ProjectContext): TaskRecord[] {
  return runIds(project)
    .slice(0, RUNS_ON_RECORD)
    .flatMap((id) => savedDigest(join(runsDir(project), id))?.records ?? []);
}
