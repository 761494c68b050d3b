import { once } from "node:events";
import { PassThrough } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import type { CommandResult } from "../shell";
import type { Control } from "./execute";
import type { JobRunner, Shared } from "./jobs";
import type { Output } from "./output";
import type { Job } from "./protocol";

/** A sandbox that has been set up ahead of time, and waits for one command. Nothing else runs in it until then. */
export interface Standby {
  /** Whether it is still waiting, and is what this job would get. */
  fits(job: Job): boolean;
  run(job: Job, control: Control): Promise<CommandResult>;
  discard(): Promise<void>;
}

/** What a sandbox hides is decided when it starts, so none is kept for long. */
const LIFE_MS = 120_000;

const withoutCommand = ({ command: _, timeoutMs: __, ...surroundings }: Job): object => surroundings;

export function startStandby(runner: JobRunner, model: Job, shared: Shared): Standby {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const input = new PassThrough();
  const early: Buffer[] = [];
  let target: Output | undefined;
  const output: Output = {
    add: (bytes) => (target ? target.add(bytes) : early.push(Buffer.from(bytes))),
    take: () => target?.take() ?? "",
  };
  const waiting = { ...model, command: "", timeoutMs: undefined, awaitsCommand: true };
  const control = { signal: stopping.signal, input, output, begun: once(input, "finish") };
  const result = runner.run(waiting, control, shared);
  let timer = setTimeout(stop, LIFE_MS);
  const ended = result.then(stop, stop).finally(() => clearTimeout(timer));

  return {
    fits: (job) => !stopping.signal.aborted && isDeepStrictEqual(withoutCommand(job), withoutCommand(model)),
    run({ command, timeoutMs }, { signal, output: own }) {
      target = own;
      for (const bytes of early) own.add(bytes);
      clearTimeout(timer);
      timer = setTimeout(stop, timeoutMs);
      signal.addEventListener("abort", stop);
      if (signal.aborted) stop();
      else input.end(command);
      return result;
    },
    discard() {
      stop();
      return ended;
    },
  };
}
