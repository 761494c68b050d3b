import { posix } from "node:path";
import { CONFIG_FILE } from "../../run/schema/config";
import type { RunState } from "../../run/state/state";
import type { CommandResult } from "../../sandbox/shell";

const LACKS_VARIABLE =
  /environment variable|\benv var|field required|\b[A-Z][A-Z\d]*_[A-Z\d_]+\b.{0,40}\b(not set|not defined|missing|required)/i;
const PAST_LIMIT = /^\[Killed: .* raise that limit with (--max-[a-z]+)/m;
const MOST_NAMED = 3;

const addService = (name: string): string =>
  `It reaches for ${name}, which is not running: add "${name}" to "services" in ${CONFIG_FILE}.`;
const isRefusedOn = (port: number): RegExp =>
  new RegExp(String.raw`^(?=.*(refused|ECONNREFUSED|can't connect|can't reach))(?=.*\b${port}\b)`, "im");

/** What a failure says when the machine lacks something that no flag can give, and the way out. */
const LACKS: [sign: RegExp, advice: string][] = [
  [isRefusedOn(5432), addService("postgres")],
  [isRefusedOn(3306), addService("mysql")],
  [isRefusedOn(6379), addService("redis")],
  [
    /connect to the Docker daemon|find a valid Docker environment|working container runtime|rootless Docker not found/i,
    "It needs Docker, which commands cannot reach: name a check that does without it, with --check.",
  ],
  [
    /Executable doesn't exist at .*ms-playwright|Cypress binary is missing/,
    "It needs a test browser that is not installed: install it, or name another check with --check.",
  ],
  [/No space left on device|\[Killed: the disk filled up/, "The disk is full: free some space."],
];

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
    ...result.blockedHosts.toSorted().map((host) => `--allow-host ${host}`),
    ...(result.blockedPaths ?? []).map(({ path }) => `--allow-read ${path}`),
    ...findWantedSecrets(result.output, withheld).map((path) => `--share-secret ${path}`),
    ...(PAST_LIMIT.exec(result.output)?.slice(1) ?? []).map((flag) => `a higher ${flag}`),
  ];
  return flags.slice(0, MOST_NAMED).join(" ") || undefined;
}

export function findLack({ exit, output }: CommandResult): string | undefined {
  return exit === 0 ? undefined : LACKS.find(([sign]) => sign.test(output))?.[1];
}
