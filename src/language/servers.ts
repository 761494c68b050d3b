import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import which from "which";
import { quote } from "../sandbox/shell";

// Which language server could serve a file. Nothing is run here, and nothing is installed.

export interface ServerProgram {
  /** A line of shell, for the project's folder in a copy. */
  command: string;
  protocol: "lsp" | "tsserver";
  options?: object;
  /** It answers with nothing until it says that it has loaded the project. */
  reportsLoading?: boolean;
}

export interface ServerChoice {
  /** Files with the same key share a server. */
  key: string;
  /** The folder of the project that it is opened on. */
  folder: string;
  /** Of the files that it reads. */
  extensions: string[];
  /** The first that starts is used. */
  programs: ServerProgram[];
}

export interface Installation {
  /** The user's folder, and the copy if there is one. What is installed in the first is brought into the second. */
  roots: string[];
  /** The way to those folders from the top of their monorepo, if they are in one. */
  prefix: string;
  env: NodeJS.ProcessEnv;
}

interface Search {
  /** Where this path exists in the file's folder or one above it, nearest first. */
  findAbove(path: string): string[];
  findOnPath(name: string): readonly string[];
}

interface Language {
  extensions: string[];
  manifests: string[];
  listPrograms(search: Search): ServerProgram[];
}

const lsp = (program: string, args: string, more?: Partial<ServerProgram>): ServerProgram => ({
  command: `${quote(program)} ${args}`,
  protocol: "lsp",
  ...more,
});

/** Only the project's own TypeScript counts, since another version would find other errors. */
function listTypeScriptServers({ findAbove }: Search): ServerProgram[] {
  const [folder] = findAbove("node_modules/typescript");
  if (!folder) return [];
  const [tsserver] = findAbove("node_modules/typescript/lib/tsserver.js").filter((path) => path.startsWith(folder));
  if (!tsserver) return [lsp("node", `${quote(`${folder}/bin/tsc`)} --lsp --stdio`)];
  const flags = "--disableAutomaticTypingAcquisition --suppressDiagnosticEvents";
  return [{ command: `node ${quote(tsserver)} ${flags}`, protocol: "tsserver" }];
}

function listPythonServers({ findAbove, findOnPath }: Search): ServerProgram[] {
  const servers = Object.entries({
    "basedpyright-langserver": "--stdio",
    "pyright-langserver": "--stdio",
    ty: "server",
  });
  const findOwn = (name: string): string[] => [".venv", "venv"].flatMap((venv) => findAbove(`${venv}/bin/${name}`));
  return [findOwn, findOnPath].flatMap((find) =>
    servers.flatMap(([name, args]) => find(name).map((program) => lsp(program, args))),
  );
}

const GOPLS = { options: { pullDiagnostics: true } };
/** `cargo check` reads only the disk, so it could not say which errors are new. */
const RUST_ANALYZER = { options: { checkOnSave: false, cachePriming: { enable: false } }, reportsLoading: true };

const LANGUAGES: Language[] = [
  {
    extensions: ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    manifests: ["package.json", "tsconfig.json"],
    listPrograms: listTypeScriptServers,
  },
  {
    extensions: ["py", "pyi"],
    manifests: ["pyproject.toml", "requirements.txt", "setup.py", "manage.py"],
    listPrograms: listPythonServers,
  },
  {
    extensions: ["go"],
    manifests: ["go.mod", "go.work"],
    listPrograms: ({ findOnPath }) => findOnPath("gopls").map((program) => lsp(program, "", GOPLS)),
  },
  {
    extensions: ["rs"],
    manifests: ["Cargo.toml"],
    // rustup puts one on PATH that fails until its component is added, so every one on PATH is tried.
    listPrograms: ({ findOnPath }) =>
      findOnPath("rust-analyzer").map((program) => {
        const server = lsp(program, "", RUST_ANALYZER);
        return { ...server, command: `env CARGO_TARGET_DIR="$TMPDIR/rust-analyzer" ${server.command}` };
      }),
  },
];

function listFoldersUpFrom(folder: string): string[] {
  return folder === "." ? ["."] : [folder, ...listFoldersUpFrom(posix.dirname(folder))];
}

function createSearch({ roots, prefix, env }: Installation, folder: string): Search {
  return {
    findAbove: (path) =>
      listFoldersUpFrom(posix.join(prefix, folder, "."))
        .map((above) => `./${posix.relative(`/${prefix}`, `/${above}/${path}`)}`)
        .filter((found) => roots.some((root) => existsSync(join(root, found)))),
    findOnPath: (name) => which.sync(name, { path: env.PATH, all: true, nothrow: true }) ?? [],
  };
}

export function chooseServer(installation: Installation, path: string): ServerChoice | undefined {
  const language = LANGUAGES.find(({ extensions }) => extensions.includes(posix.extname(path).slice(1)));
  if (!language) return undefined;
  const search = createSearch(installation, posix.dirname(path));
  const programs = language.listPrograms(search);
  if (programs.length === 0) return undefined;
  // The outermost manifest is the workspace's, where there is one.
  const folders = language.manifests.flatMap(search.findAbove).map((manifest) => posix.join(manifest, ".."));
  const measure = (folder: string): number => posix.resolve("/", installation.prefix, folder).length;
  const [folder = "."] = folders.sort((a, b) => measure(a) - measure(b));
  return { key: `${folder} ${programs[0]?.command}`, folder, extensions: language.extensions, programs };
}

/** Whether a manifest at the top of the project, or in a folder directly below it, has a server for its language. */
export function hasAnyServer({ folder, prefix }: { folder: string; prefix: string }, env: NodeJS.ProcessEnv): boolean {
  const below = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [".", ...below.map(({ name }) => name)].some((name) =>
    LANGUAGES.some(
      ({ manifests, listPrograms }) =>
        manifests.some((manifest) => existsSync(join(folder, name, manifest))) &&
        listPrograms(createSearch({ roots: [folder], prefix, env }, name)).length > 0,
    ),
  );
}
