import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type DataConverter, ExternalStorage, type Payload, StorageDriverClaim } from "@temporalio/common";
import { hasCode } from "../disk/error-code";
import { errorMessage, UserError } from "../run/errors";
import { entryAt } from "../workspace/paths";
import { createCodec } from "./encryption";
import type { PoolOptions } from "./options";
import { decodeMessage, encodeMessage, PART_BYTES } from "./protocol";

/** A folder for Temporal's external storage. Two sides use it only if they find the same `id` in it. */
export interface Storage {
  folder: string;
  id: string;
}

const PAYLOAD_NAME = /^[0-9a-f-]{36}\.payload$/;
const ABANDONED_MS = 60 * 60 * 1000;

async function identify(folder: string): Promise<Storage> {
  const file = join(folder, "id");
  await writeFile(file, randomUUID(), { flag: "wx" }).catch((error: unknown) => {
    if (!hasCode(error, "EEXIST")) throw error;
  });
  return { folder, id: await readFile(file, "utf8") };
}

/** Anyone can make a folder of this name first, so it is used only if it is the user's alone. */
async function openDefaultStorage(): Promise<Storage | undefined> {
  const user = process.getuid?.();
  const folder = join(tmpdir(), `crewboard-payloads-${user}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stats = entryAt(folder);
  return stats?.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0 ? identify(folder) : undefined;
}

export async function openStorage({ storage, isLoopback }: PoolOptions): Promise<Storage | undefined> {
  if (!storage) return isLoopback ? openDefaultStorage().catch(() => undefined) : undefined;
  try {
    await mkdir(storage, { recursive: true });
    return await identify(storage);
  } catch (cause) {
    throw new UserError(`Set CREWBOARD_TEMPORAL_STORAGE to a folder that may be written: ${errorMessage(cause)}.`, {
      cause,
    });
  }
}

/** A payload is removed when it is read. This removes those whose reader died. */
export async function removeAbandonedPayloads({ folder }: Storage): Promise<void> {
  for (const name of (await readdir(folder)).filter((entry) => PAYLOAD_NAME.test(entry))) {
    const stats = entryAt(join(folder, name));
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) await rm(join(folder, name), { force: true });
  }
}

function createExternalStorage({ folder }: Storage): ExternalStorage {
  async function store({ metadata, data }: Payload): Promise<StorageDriverClaim> {
    const name = `${randomUUID()}.payload`;
    await writeFile(join(folder, name), encodeMessage({ metadata, data }));
    return new StorageDriverClaim({ name });
  }

  async function retrieve({ claimData: { name = "" } }: StorageDriverClaim): Promise<Payload> {
    if (!PAYLOAD_NAME.test(name)) throw new Error("This is no payload's name.");
    const bytes = await readFile(join(folder, name));
    await rm(join(folder, name), { force: true });
    return decodeMessage(bytes) as Payload;
  }

  return new ExternalStorage({
    // With room for the encryption's own bytes, so that a part which is meant to go through the server does.
    payloadSizeThreshold: PART_BYTES.throughServer + 4096,
    drivers: [
      {
        name: "folder",
        type: "crewboard.folder",
        store: (_, payloads) => Promise.all(payloads.map(store)),
        retrieve: (_, claims) => Promise.all(claims.map(retrieve)),
      },
    ],
  });
}

/** Payloads are encrypted before they are stored. */
export function createDataConverter({ sharedKey }: PoolOptions, storage: Storage | undefined): DataConverter {
  return { payloadCodecs: [createCodec(sharedKey)], externalStorage: storage && createExternalStorage(storage) };
}
