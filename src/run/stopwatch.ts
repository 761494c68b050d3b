/** Gives a function that tells the whole milliseconds since now. */
export function startStopwatch(): () => number {
  const started = performance.now();
  return () => Math.round(performance.now() - started);
}
