import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { isLocked } from "../../disk/lock";
import { writeWhole } from "../../disk/whole-file";
import { collectTaskRecords, type TaskRecord } from "../../roles/track-record";
import { UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { isActive, openAsks } from "../../run/state/queries";
import { compareMerits, listMerits, rankAttempts } from "../../run/views/attempts";
import { type TurnSummary, toTurnSummary } from "../../run/views/turn";
import { journalFile } from "../../store/journal-file";
import type { RunSummary } from "../api";
import { type ProjectContext, runsDir } from "../setup/project-context";
import { openRecord, type RunRecord } from "./record";

// A project's runs. Beside each journal lies a digest, so that listing them folds none. It is only a cache.

interface Digest {
  version: number;
  journal_bytes: number;
  turn: TurnSummary;
  /** The run that it follows. */
  after?: string;
  session?: string;
  /** For one of several attempts: the first one's id, and how this one ranks. */
  attempt?: { first?: string; merits: number[] };
  hasOpenAsk: boolean;
  records: TaskRecord[];
}

type LoadedDigest = Omit<Digest, "version" | "journal_bytes">;

const DIGEST_VERSION = 4;
const RUNS_ON_RECORD = 20;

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

/** Of several attempts at the latest request, the best one stands for all. */
function openLatest(project: ProjectContext, ids: string[], latest: string): RunRecord {
  const record = openRecord(join(runsDir(project), latest));
  const attempts = record.state.attempts?.runs.filter((id) => ids.includes(id)) ?? [];
  return rankAttempts(attempts.map((id) => openRecord(join(runsDir(project), id))))[0] ?? record;
}

export function findRun(project: ProjectContext, id?: string): RunRecord {
  const ids = runIds(project);
  if (id === undefined && ids[0]) return openLatest(project, ids, ids[0]);
  if (id !== undefined && ids.includes(id)) return openRecord(join(runsDir(project), id));
  throw new UserError(
    id === undefined
      ? `${project.folder} has no runs yet. Start one first.`
      : `This folder has no run "${id}". List its runs to see their ids.`,
  );
}

export async function saveDigest({ dir, state, foldedBytes }: RunRecord): Promise<Digest> {
  const digest: Digest = {
    version: DIGEST_VERSION,
    journal_bytes: foldedBytes,
    turn: toTurnSummary(state),
    after: state.after?.run,
    session: state.session,
    attempt: state.attempts && { first: state.attempts.runs[0], merits: listMerits(state) },
    hasOpenAsk: openAsks(state).length > 0,
    records: collectTaskRecords(state),
  };
  // On a full disk the listing is slower, and no worse.
  await writeWhole(join(dir, "digest.json"), Buffer.from(JSON.stringify(digest))).catch(() => {});
  return digest;
}

function savedDigest(dir: string): Digest | undefined {
  try {
    const digest: Digest = JSON.parse(readFileSync(join(dir, "digest.json"), "utf8"));
    const isCurrent = digest.version === DIGEST_VERSION && digest.journal_bytes === statSync(journalFile(dir)).size;
    return isCurrent ? digest : undefined;
  } catch {
    return undefined;
  }
}

/** A run that cannot be read is listed with the reason in place of its request. */
async function loadDigest(dir: string): Promise<LoadedDigest> {
  try {
    const digest = savedDigest(dir) ?? (await saveDigest(openRecord(dir)));
    const wasInterrupted = isActive(digest.turn.status) && !isLocked(dir);
    return wasInterrupted ? { ...digest, turn: { ...digest.turn, status: "paused" } } : digest;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const turn: TurnSummary = {
      id: basename(dir),
      request: error.message,
      messages: [],
      reply: "",
      outcome: "",
      status: "failed",
      startedAt: statSync(dir).mtimeMs,
      cost_usd: null,
    };
    return { turn, hasOpenAsk: false, records: [] };
  }
}

/** Newest first, and of the attempts at one request, the best first. */
async function loadDigests(project: ProjectContext): Promise<(LoadedDigest & { id: string })[]> {
  const byRequest = new Map<string, (LoadedDigest & { id: string })[]>();
  for (const id of runIds(project)) {
    const digest = await loadDigest(join(runsDir(project), id));
    const key = digest.attempt?.first ?? id;
    byRequest.set(key, [...(byRequest.get(key) ?? []), { ...digest, id }]);
  }
  return [...byRequest.values()].flatMap((attempts) =>
    attempts.sort((one, other) => compareMerits(one.attempt?.merits ?? [], other.attempt?.merits ?? [])),
  );
}

/** The attempts at one request are in one conversation. */
export async function listRuns(project: ProjectContext): Promise<RunSummary[]> {
  const summaries = new Map<string, RunSummary>();
  for (const { id, turn, after, session, attempt, hasOpenAsk } of (await loadDigests(project)).reverse()) {
    const { request, status, startedAt, cost_usd } = turn;
    summaries.set(id, {
      id,
      conversation: after === undefined ? (attempt?.first ?? id) : (summaries.get(after)?.conversation ?? after),
      session: session ?? (after && summaries.get(after)?.session),
      request: request.slice(0, LIMITS.listedRequestCharacters),
      status,
      needsUser: hasOpenAsk || status === "needs_attention" || status === "failed",
      startedAt,
      cost_usd,
    });
  }
  return [...summaries.values()].reverse();
}

/** The turns before this one, oldest first, as far back as they are kept. */
export async function listEarlierTurns(project: ProjectContext, id: string): Promise<TurnSummary[]> {
  const ids = runIds(project);
  const turns: TurnSummary[] = [];
  let next: string | undefined = id;
  while (next !== undefined && ids.includes(next)) {
    const { turn, after } = await loadDigest(join(runsDir(project), next));
    if (next !== id) turns.unshift(turn);
    next = after;
  }
  return turns;
}

export function trackRecords(project: ProjectContext): TaskRecord[] {
  return runIds(project)
    .slice(0, RUNS_ON_RECORD)
    .flatMap((id) => savedDigest(join(runsDir(project), id))?.records ?? []);
}
