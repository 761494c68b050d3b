import { posix } from "node:path";
import type { CheckRun, Rewrite } from "../../run/schema/verdicts";
import type { Change, Copy } from "../../workspace/workspace";
import type { CommandContext } from "../context";
import { needsConsentToWrite } from "../policy/outside-writes";
import { protection } from "../policy/write-scope";

/** Follows what the setup and the checks do to the files that they were given. */
export interface RewriteTracker {
  /** Call this after each command. */
  noteChanges(command: string, step: "setup" | "check"): Promise<void>;
  /** The files that checks created, and that do not join the proposal. */
  listByproducts(): string[];
  commit(): Promise<Pick<CheckRun, "rewrites" | "rewritten">>;
}

const SOURCE_FILE =
  /\.([cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kt|swift|cs|rb|php|dart|c|cc|cpp|h|hpp|sql|graphql|snap)$/;
const OUTPUT_FOLDER =
  /(^|\/)(dist|build|out|target|coverage|htmlcov|staticfiles|[\w-]*reports?|test-results|te?mp|\.[\w-]+)\//;

const getFamily = (path: string): string => `${posix.dirname(path)}/*${posix.extname(path)}`;

/**
 * What a check creates is mostly a report, a cache or a build, which is no part of the project.
 * New source code is a generator's output, and so is a new file beside a rewritten one of its kind.
 */
function withoutByproducts(changes: readonly Change[]): Change[] {
  const rewritten = new Set(changes.filter(({ before }) => before).map(({ path }) => getFamily(path)));
  const isGenerated = (path: string): boolean => SOURCE_FILE.test(path) && !OUTPUT_FOLDER.test(path);
  return changes.filter(({ path }) => rewritten.has(getFamily(path)) || isGenerated(path));
}

export function trackRewrites({ journal, workspace, config }: CommandContext, copy: Copy): RewriteTracker {
  const authors = new Map<string, string>();
  let latest = new Map<string, Change>();

  return {
    async noteChanges(command, step) {
      const changes = (await copy.capture()).filter(({ path }) => !needsConsentToWrite(journal.state, path));
      const fresh = changes.filter(({ path, after }) => {
        const known = latest.get(path);
        return !known || known.after?.blob !== after?.blob;
      });
      for (const { path } of step === "setup" ? fresh : withoutByproducts(fresh)) authors.set(path, command);
      latest = new Map(changes.map((change) => [change.path, change]));
    },

    listByproducts: () => [...latest.keys()].filter((path) => !authors.has(path)),

    async commit() {
      const changes = [...latest.values()].filter(({ path }) => authors.has(path));
      if (changes.length === 0) return {};
      const rewrites = [...new Set(changes.map(({ path }) => authors.get(path) ?? ""))].map(
        (command): Rewrite => ({
          command,
          files: changes.map(({ path }) => path).filter((path) => authors.get(path) === command),
        }),
      );
      if (changes.some(({ path }) => protection(journal.state, config, path))) return { rewrites };
      const files = new Map(changes.map(({ path, after }) => [path, after]));
      return { rewrites, rewritten: await workspace.objects.commit(copy.base, files) };
    },
  };
}
