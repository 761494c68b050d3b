import { mkdirSync, realpathSync } from "node:fs";
import { resolveHome } from "./setup/home";

export interface WorkerRequest {
  address: string;
  queue?: string;
  slots: number;
  env: NodeJS.ProcessEnv;
  log(line: string): void;
  signal: AbortSignal;
}

/** Runs other machines' commands on this one, until the signal aborts. */
export async function serveAsWorker({ address, queue, ...rest }: WorkerRequest): Promise<void> {
  const { readPoolOptions } = await import("../remote/options");
  const options = readPoolOptions(address, queue, rest.env);
  mkdirSync(resolveHome(rest.env), { recursive: true, mode: 0o700 });
  const home = realpathSync.native(resolveHome(rest.env));
  const { serve } = await import("../remote/worker/serve");
  await serve({ ...rest, options, home });
}
