import { realpathSync } from "node:fs";
import { posix } from "node:path";
import type { CodeError, DiskChange } from "../../language/analyzer";
import { type FileVersions, findNewErrors, getModuleName } from "../../language/new-errors";
import { type LanguageServer, openLanguageServer, type ServerHost } from "../../language/server";
import { chooseServer, type ServerChoice } from "../../language/servers";
import { Refusal } from "../../run/errors";
import { decode } from "../../text/encoding";
import type { Navigating } from "../../tools/context";
import type { Change, Copy } from "../../workspace/workspace";
import type { CommandContext } from "../context";

/** The language servers of one copy. */
export interface CopyLanguages extends Navigating {
  hasServer(path: string): boolean;
  /** A commit of the copy's files as they are now. */
  commitFiles(): Promise<string>;
  /** Reads the copy, and gives the part that waits for servers. That part touches no file, so other work can go on. */
  prepareComparison(from: string, to: string, edited: ReadonlySet<string>): Promise<() => Promise<CodeError[]>>;
  close(): void;
}

const MOST_EDITED = 20;
const MOST_DEPENDENTS = 12;
const LONGEST_TEXT = 500_000;

function toDiskChange({ path, before, after }: Change): DiskChange {
  if (!before) return { path, kind: "created" };
  return { path, kind: after ? "changed" : "deleted" };
}

export function openCopyLanguages(
  { journal, workspace, languages }: CommandContext,
  copy: Copy,
  connect: ServerHost["connect"],
): CopyLanguages {
  const { objects } = workspace;
  const servers = new Map<string, LanguageServer>();
  let notedCommit = copy.base;

  function choose(path: string): ServerChoice | undefined {
    const { sandbox, temporal } = journal.state.settings;
    // A server would run the project's code on this machine, which a run on workers must not do.
    if (!sandbox || temporal) return undefined;
    return chooseServer({ roots: [workspace.folder, copy.folder], prefix: workspace.prefix, env: languages.env }, path);
  }

  function getServer(choice: ServerChoice): LanguageServer {
    const top = realpathSync(copy.root);
    const host = { top, root: posix.resolve(top, workspace.prefix), pool: languages.pool, connect };
    const server = servers.get(choice.key) ?? openLanguageServer(host, choice);
    servers.set(choice.key, server);
    return server;
  }

  /** Commands and merges change files too, and most servers watch none themselves. */
  async function commitFiles(): Promise<string> {
    const files = new Map((await copy.capture()).map(({ path, after }) => [path, after]));
    const { commit } = await objects.commit(copy.base, files);
    const changes = servers.size > 0 ? await objects.changes(notedCommit, commit) : [];
    for (const server of servers.values()) server.noteChanges(changes.map(toDiskChange));
    notedCommit = commit;
    return commit;
  }

  async function readTexts(commit: string, paths: string[]): Promise<Map<string, string | undefined>> {
    const found = [...(await objects.find(commit, paths))];
    const contents = await objects.readBlobs(found.map(([, { blob }]) => blob));
    const texts = contents.map((bytes) => (bytes.length > LONGEST_TEXT ? undefined : decode(bytes)));
    return new Map(found.map(([path], at) => [path, texts[at]]));
  }

  /** The files that name one of these, and so may import it. Go's files also depend on those beside them. */
  async function listDependents({ extensions, folder }: ServerChoice, edited: string[]): Promise<string[]> {
    const names = edited.map((path) => getModuleName(path).replace(/[^\w-]/g, ".")).filter((name) => /\w/.test(name));
    const glob = extensions.length > 1 ? `*.{${extensions.join(",")}}` : `*.${extensions[0]}`;
    const limit = MOST_DEPENDENTS + edited.length;
    const query = { pattern: `\\b(${names.join("|")})\\b`, path: folder, glob, limit, firstInEachFile: true };
    const naming = names.length > 0 ? (await copy.search(query)).map(({ path }) => path) : [];
    const packages = new Set(
      edited.filter((path) => path.endsWith(".go")).map((path) => `${posix.dirname(path)}/*.go`),
    );
    const beside = await Promise.all([...packages].map((siblings) => copy.list({ glob: siblings })));
    const others = new Set([...beside.flat(), ...naming].filter((path) => !edited.includes(path)));
    return [...others].slice(0, MOST_DEPENDENTS);
  }

  async function readVersions(
    choice: ServerChoice,
    changes: Change[],
    from: string,
    to: string,
  ): Promise<FileVersions[]> {
    const existed = changes.filter(({ before }) => before).map(({ path }) => path);
    const edited = changes.map(({ path }) => path);
    const paths = [...new Set([...edited, ...(await listDependents(choice, existed))])];
    const [before, after] = await Promise.all([readTexts(from, existed), readTexts(to, paths)]);
    return paths.map((path) => ({
      path,
      before: (edited.includes(path) ? before : after).get(path),
      after: after.get(path),
    }));
  }

  return {
    hasServer: (path) => choose(path) !== undefined,
    commitFiles,
    async prepareComparison(from, to, edited) {
      const groups = new Map<string, { choice: ServerChoice; changes: Change[] }>();
      for (const change of await objects.changes(from, to)) {
        const choice = edited.has(change.path) && choose(change.path);
        if (!choice) continue;
        const group = groups.get(choice.key) ?? { choice, changes: [] };
        if (group.changes.length < MOST_EDITED) group.changes.push(change);
        groups.set(choice.key, group);
      }
      const comparisons: (() => Promise<CodeError[]>)[] = [];
      for (const { choice, changes } of groups.values()) {
        const files = await readVersions(choice, changes, from, to);
        const server = getServer(choice);
        // A server is only a help, so the agent goes on without one that fails.
        comparisons.push(() => server.use((analyzer) => findNewErrors(analyzer, files)).catch(() => []));
      }
      return async () => (await Promise.all(comparisons.map((compare) => compare()))).flat();
    },
    async findSymbol(asked, locate, signal) {
      const { path } = await copy.resolve(asked);
      const choice = choose(path);
      if (!choice) throw new Refusal(`There is no language server for ${path}. Use search.`);
      const text = decode(await copy.read(path)) ?? "";
      const position = { path, ...locate(text) };
      await commitFiles();
      signal.throwIfAborted();
      const server = getServer(choice);
      signal.addEventListener("abort", server.stop);
      const finding = server.use(async (analyzer) => {
        await analyzer.show(new Map([[path, text]]));
        return analyzer.findSymbol(position);
      });
      return finding.finally(() => signal.removeEventListener("abort", server.stop));
    },
    close() {
      for (const server of servers.values()) server.stop();
    },
  };
}
