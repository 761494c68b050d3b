import { posix } from "node:path";
import type { RunState } from "../../run/state/state";
import type { CommandResult } from "../../sandbox/shell";

const LACKS_VARIABLE =
  /environment variable|\benv var|field required|\b[A-Z][A-Z\d]*_[A-Z\d_]+\b.{0,40}\b(not set|not defined|missing|required)/i;
const MOST_NAMED = 3;

function findWantedSecrets(output: string, withheld: readonly string[]): string[] {
  const words = new Set(output.split(/[^\w.-]+/).map((word) => word.replace(/\.$/, "")));
  const named = withheld.filter((path) => words.has(posix.basename(path)));
  if (named.length > 0 || !LACKS_VARIABLE.test(output)) return named;
  return withheld.filter((path) => posix.basename(path) === ".env");
}

/** The flags that would give a failed command what the sandbox kept from it. Each has a setting of the same name. */
export function findRemedy(result: CommandResult, { withheld }: RunState): string | undefined {
  if (result.exit === 0) return undefined;
  const flags = [
    ...result.blockedHosts.map((host) => `--allow-host ${host}`),
    ...(result.blockedPaths ?? []).map(({ path }) => `--allow-read ${path}`),
    ...findWantedSecrets(result.output, withheld).map((path) => `--share-secret ${path}`),
  ];
  return flags.slice(0, MOST_NAMED).join(" ") || undefined;
}
