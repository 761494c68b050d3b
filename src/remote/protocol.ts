import { decode, encode } from "@msgpack/msgpack";
import * as z from "zod";
import { LIMITS } from "../run/limits";
import { isGitFolder } from "../workspace/paths";

// What a client and a worker say to each other. Each side validates all that it is sent.
//
// A worker serves three activities, each of which takes and gives one message:
// - `lease`, on the pool's queue, holds a slot for as long as one copy is on the worker. Its heartbeat is the `Grant`.
// - `call`, on the worker's own queue, does one operation on a leased copy. Its heartbeat is the `Progress`.
// - `ping`, on a queue that has no slots, tells a busy pool from an empty one.
// Errors travel as results, since Temporal would not encrypt a failure's message.

/** Raised whenever a message changes. */
export const VERSION = 2;

/** A lease that its client has not used or renewed for this long is ended. */
export const LAPSE_MS = 15_000;
/** A message that is larger goes in parts. Temporal takes at most 2 MB in a payload. */
export const PART_BYTES = { throughServer: 2 ** 20, throughStorage: 16 * 2 ** 20 };
export const MESSAGE_BYTES = 256 * 2 ** 20;
/** Edits up to this size carry their contents, which costs less than asking what the other side lacks. */
export const INLINE_BYTES = 64 * 2 ** 10;

export const toPingQueue = (queue: string): string => `${queue}:ping`;

export const encodeMessage = (message: unknown): Uint8Array => encode(message, { ignoreUndefined: true });
export const decodeMessage = (bytes: Uint8Array): unknown => decode(bytes);

export function splitIntoParts(bytes: Uint8Array, partBytes: number): Uint8Array[] {
  // The message that carries a part is a little larger than it.
  const size = partBytes - 1024;
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size));
}

function isPlainPath(path: string): boolean {
  return path.split("/").every((name) => !/^\.{0,2}$|\0/.test(name) && !isGitFolder(name));
}

const Bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);
const Count = z.number().int().nonnegative();
const ObjectId = z.string().regex(/^[0-9a-f]{40}$/);
const Variables = z.record(z.string(), z.string());
const Nothing = z.object({});
/** Inside a copy, and outside its `.git`. */
const Path = z.string().max(4096).refine(isPlainPath, "not a path inside the copy");
const StoredFile = z.object({ blob: ObjectId, mode: z.enum(["100644", "100755", "120000"]) });
const Place = z.object({ path: z.string(), glob: z.string().optional() });
const FileContent = z.object({ path: Path, content: Bytes });

const Edits = z.object({
  list: z
    .array(z.object({ path: Path, file: StoredFile.nullable(), bytes: Count.max(LIMITS.snapshotFileBytes) }))
    .max(LIMITS.snapshotFiles),
  /** The contents, if they are small. */
  blobs: z.array(Bytes),
});
export interface Edits {
  list: { path: string; file: { blob: string; mode: string } | null; bytes: number }[];
  blobs: Uint8Array[];
}

/** An entry of a copy's temporary folder. A folder has no content. */
const TempEntry = z.object({ path: Path, content: Bytes.optional() });
export type TempEntry = z.infer<typeof TempEntry>;

const Job = z.object({
  command: z.string(),
  env: Variables,
  services: z.array(
    z.object({
      name: z.string(),
      start: z.string(),
      readsOnly: z.boolean().optional(),
      usualPort: Count.optional(),
      env: Variables,
      envFileEdits: z.array(z.string()).optional(),
    }),
  ),
  hosts: z.array(z.string()),
  strictPipes: z.boolean().optional(),
  limits: z.object({ memoryMb: Count, processes: Count, tmpMb: Count }).partial().optional(),
  keptAtEachEnd: Count.max(MESSAGE_BYTES / 16).optional(),
  timeoutMs: z.number().positive(),
});
export type Job = z.infer<typeof Job>;

const Result = z.object({ exit: z.number().int().nullable(), output: z.string(), blockedHosts: z.array(z.string()) });

/** The newest pieces of a command's output, and how many there have been. */
export const Progress = z.object({ count: Count, pieces: z.array(z.string()) });
export type Progress = z.infer<typeof Progress>;

/** The worker's edits after the client's `since`, and the number to give as `since` next time. */
const News = z.object({ edits: Edits, version: Count, hasStash: z.boolean() });
export type News = Omit<z.infer<typeof News>, "edits"> & { edits: Edits };

export const OPERATIONS = {
  renew: { input: Nothing, output: Nothing },
  release: { input: Nothing, output: Nothing },
  listCommits: { input: Nothing, output: z.array(ObjectId) },
  findMissing: { input: z.array(ObjectId), output: z.array(ObjectId) },
  putPack: { input: Bytes, output: Nothing },
  getBlobs: { input: z.array(ObjectId), output: z.array(Bytes) },
  checkOut: {
    input: z.object({ commit: ObjectId, secretFiles: z.array(FileContent), resetsCaches: z.boolean() }),
    /** `drivers` has the command that starts each of Crewboard's own programs there. */
    output: z.object({ root: z.string().min(1), temp: z.string().min(1), drivers: Variables }),
  },
  run: {
    input: z.object({
      job: Job,
      session: Count.optional(),
      edits: Edits,
      since: Count,
      /** `scope` stands for the run. A result that is made away from its snapshot serves only that run. */
      setup: z.object({ inputs: z.array(z.string()), scope: z.string(), isOnSnapshot: z.boolean() }).optional(),
      exchange: z.object({ names: z.array(Path), entries: z.array(TempEntry), ignored: z.string().optional() }),
    }),
    output: z.object({
      result: Result,
      progress: Progress,
      /** None while another command runs in the copy. The last to end brings them. */
      news: News.optional(),
      entries: z.array(TempEntry),
      ignored: z.array(FileContent),
    }),
  },
  sync: { input: z.object({ edits: Edits, since: Count }), output: News },
  start: { input: z.object({ job: Job, session: Count, edits: Edits }), output: Count },
  wait: { input: Count, output: Result },
  takeOutput: { input: Count, output: z.string() },
  stop: { input: Count, output: Nothing },
  closeSession: { input: Count, output: Nothing },
  read: { input: z.string(), output: Bytes },
  list: { input: Place, output: z.array(z.string()) },
  search: {
    input: Place.extend({ pattern: z.string(), limit: Count, firstInEachFile: z.boolean().optional() }),
    output: z.array(z.object({ path: z.string(), line: Count, text: z.string() })),
  },
  listDropped: {
    input: z.array(z.object({ path: z.string(), before: StoredFile.nullable(), after: StoredFile.nullable() })),
    output: z.array(z.object({ path: z.string().max(4096), reason: z.string().max(500) })),
  },
};
export type Operation = keyof typeof OPERATIONS;

/** A mode is any text in the rest of Crewboard, and is narrowed only where a message is read. */
type Loosely<Value> = Value extends "100644" | "100755" | "120000"
  ? string
  : Value extends Uint8Array
    ? Value
    : { [Key in keyof Value]: Loosely<Value[Key]> };
export type Input<Name extends Operation> = Loosely<z.infer<(typeof OPERATIONS)[Name]["input"]>>;
export type Output<Name extends Operation> = Loosely<z.infer<(typeof OPERATIONS)[Name]["output"]>>;

export const Request = z.object({
  operation: z.enum(Object.keys(OPERATIONS) as Operation[]),
  input: z.unknown(),
});

/** What a `call` activity is given. A request that is too large is put in parts first, under the id that it then names. */
export const Call = z.discriminatedUnion("type", [
  z.object({ type: z.literal("request"), lease: z.string(), id: z.string(), request: Bytes }),
  z.object({ type: z.literal("putPart"), lease: z.string(), id: z.string(), index: Count.max(1024), part: Bytes }),
  z.object({ type: z.literal("requestInParts"), lease: z.string(), id: z.string() }),
  z.object({ type: z.literal("takePart"), lease: z.string(), id: z.string(), index: Count }),
]);
export type Call = z.infer<typeof Call>;

export const Answer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("bytes"), bytes: Bytes }),
  z.object({ type: z.literal("inParts"), id: z.string(), parts: Count }),
  z.object({ type: z.literal("error"), blame: z.enum(["model", "user", "bug"]), message: z.string() }),
  /** The lease is not there, or ended during the call. */
  z.object({ type: z.literal("ended"), wasStarted: z.boolean() }),
]);
export type Answer = z.infer<typeof Answer>;

export const LeaseRequest = z.object({
  version: z.literal(VERSION),
  lease: z.uuid(),
  /** Random, and known only to the project's user. It names the project's folder on the worker. */
  project: z.string().regex(/^[0-9a-f]{32}$/),
  prefix: z.string().refine((prefix) => prefix === "" || (prefix.endsWith("/") && isPlainPath(prefix.slice(0, -1)))),
  storage: z.string().optional(),
});
export type LeaseRequest = z.infer<typeof LeaseRequest>;

export const Grant = z.object({ queue: z.string(), sharesStorage: z.boolean() });
export type Grant = z.infer<typeof Grant>;

/** What a `lease` activity ends with. */
export const LeaseEnd = z.object({ refusal: z.string().max(1000).optional() });
