import { existsSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { findRealPath, isTooBroad, isWithinAny, listFolder } from "./paths";

/** Version managers that must be told where they are, since a command has a home folder of its own. */
export const TOOLCHAIN_VARIABLES: Record<string, string[]> = {
  NVM_DIR: [".nvm", ".config/nvm"],
  FNM_DIR: [".local/share/fnm", ".fnm", "Library/Application Support/fnm"],
  VOLTA_HOME: [".volta"],
  NODENV_ROOT: [".nodenv"],
  PYENV_ROOT: [".pyenv"],
  PYTHONUSERBASE: [".local"],
  UV_PYTHON_INSTALL_DIR: [".local/share/uv/python"],
  RBENV_ROOT: [".rbenv"],
  GOENV_ROOT: [".goenv"],
  RUSTUP_HOME: [".rustup"],
  SDKMAN_DIR: [".sdkman"],
  ASDF_DATA_DIR: [".asdf"],
  MISE_DATA_DIR: [".local/share/mise"],
  PLAYWRIGHT_BROWSERS_PATH: [".cache/ms-playwright", "Library/Caches/ms-playwright"],
};

/** Installations that programs on PATH start by their full path. */
const OTHERS_IN_HOME = [".local/share/pnpm", "Library/pnpm", ".local/share/uv/tools", ".rvm", ".ghcup", ".jdks"];
const OTHERS = ["/opt/homebrew", "/opt/local", "/opt/google/chrome", "/opt/microsoft/msedge"];

/** A folder with one of these is a toolchain and nothing else: a version manager, conda, Homebrew, a JDK, Go and so on. */
const INSTALLATION_MARKERS = [
  "shims",
  "conda-meta",
  "Cellar",
  "lib/jvm.cfg",
  "jre/lib",
  "pkg/tool",
  "bin/flutter",
  "bin/m2.conf",
];
/** What programs keep beside their folder. */
const LIBRARY_FOLDERS = ["lib", "lib64", "libexec", "include"];
const PROGRAM_FOLDER = /^(s?bin|shims|condabin)$/;
/** On some drives every file counts as executable. */
const MAX_LOOSE_PROGRAMS = 50;
/** WSL passes on Windows' folders, whose programs cannot run in the sandbox. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

export interface ToolchainSearch {
  /** The variables that commands get. */
  env: Record<string, string>;
  home: string;
  /** Folders that commands can read anyway. */
  system: string[];
  /** Programs that commands need besides those on PATH. */
  programs: string[];
}

/** The files and folders that the user's toolchains need, as they are spelt. Some may not exist, or be too broad to open. */
export function findToolchains({ env, home, system, programs }: ToolchainSearch): string[] {
  const { PATH = "", ...variables } = env;
  const folders = PATH.split(delimiter).filter((folder) => isAbsolute(folder) && !WINDOWS_DRIVE.test(folder));
  const found = [...OTHERS, ...OTHERS_IN_HOME.map((name) => join(home, name))];

  for (const path of Object.values(variables).flatMap((value) => value.split(delimiter))) {
    if (isAbsolute(path) && !WINDOWS_DRIVE.test(path)) found.push(path);
  }
  if (env.PYTHONUSERBASE) found.push(join(env.PYTHONUSERBASE, "lib"));
  if (env.CHROME_PATH && isAbsolute(env.CHROME_PATH)) found.push(findApplicationFolder(env.CHROME_PATH));

  const linked = [...programs];
  for (const folder of new Set(folders)) {
    found.push(...listProgramFolderNeeds(folder, home));
    const links = listFolder(folder).filter((entry) => entry.isSymbolicLink());
    linked.push(...links.map(({ name }) => join(folder, name)));
  }
  for (const program of linked) {
    const target = findRealPath(program);
    if (!target || isWithinAny(target, system) || !isProgram(target)) continue;
    found.push(program);
    if (PROGRAM_FOLDER.test(basename(dirname(target))) || findPackagesFolder(target))
      found.push(...listProgramFolderNeeds(dirname(target), home));
  }

  return [...new Set(found)];
}

/** The folder of a program that keeps its files beside it, as browsers and editors do. On macOS, its bundle. */
export function findApplicationFolder(program: string): string {
  const realPath = findRealPath(program) ?? program;
  return /^.*?\.app(?=\/)/.exec(realPath)?.[0] ?? dirname(realPath);
}

function listProgramFolderNeeds(spelling: string, home: string): string[] {
  const folder = findRealPath(spelling);
  if (!folder) return [];
  const packages = findPackagesFolder(folder);
  if (packages) return [spelling, packages];
  const inside = (parent: string, names: string[]): string[] => names.map((name) => join(parent, name));

  if (!PROGRAM_FOLDER.test(basename(folder))) {
    // A folder such as ~ or ~/scripts holds more than programs.
    const programs = listFolder(folder)
      .filter((entry) => entry.isFile())
      .map(({ name }) => join(spelling, name))
      .filter(isProgram);
    return programs.slice(0, MAX_LOOSE_PROGRAMS).concat(inside(folder, LIBRARY_FOLDERS));
  }

  const prefix = dirname(folder);
  if (isTooBroad(prefix, home)) return [spelling, ...inside(prefix, LIBRARY_FOLDERS)];
  if (inside(prefix, INSTALLATION_MARKERS).some(existsSync)) return [spelling, prefix];
  // The `lib` of a repository is another project's source.
  if (existsSync(join(prefix, ".git"))) return [spelling];
  return [spelling, ...inside(prefix, [...LIBRARY_FOLDERS, "share", "pyvenv.cfg"])];
}

/** The outermost `node_modules` on a path, since a package's program loads the packages beside it. */
function findPackagesFolder(path: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
}

function isProgram(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
