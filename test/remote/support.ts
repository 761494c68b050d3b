import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { startServer, startWorker } from "../../scripts/temporal.mjs";
import { buildBundles } from "../support/build";

/** A real Temporal server for one test file, with a worker on the default queue. */
export async function useCluster() {
  const dist = await buildBundles();
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "crewboard-pool-")));
  const server = await startServer({ home: join(root, "server") });
  const { address } = server;
  const start = (more = {}) => startWorker({ dist, address, home: join(root, randomUUID().slice(0, 8)), ...more });
  const worker = await start({ flags: ["--slots", "16"] });
  afterAll(async () => {
    await worker.stop();
    await server.stop("SIGKILL");
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  return {
    dist,
    address,
    worker,
    /** One more, until the test ends. */
    async addWorker(queue, { flags = [], ...more } = {}) {
      const added = await start({ flags: ["--queue", queue, ...flags], ...more });
      onTestFinished(() => added.stop("SIGKILL"));
      return added;
    },
  };
}

export const hasNoLease = ({ log }) => log().split(" began.").length === log().split(" ended: ").length;

/** Whether any file below a folder holds the text as it is. */
export function holds(folder, text) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.some((entry) => entry.isFile() && fs.readFileSync(join(entry.parentPath, entry.name)).includes(text));
}
