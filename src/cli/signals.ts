export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Does the work to its end whatever signal comes. `interrupted` is aborted by the first that does. */
export async function holdingSignals<Result>(work: (interrupted: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
