import { lstatSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { BaseEnvironment } from "../broker/protocol";
import { credentialPaths } from "./credentials";
import {
  findRealPath,
  findRealPaths,
  isTooBroad,
  isWithin,
  isWithinAny,
  type Link,
  listFolder,
  traceLinks,
} from "./paths";
import { findApplicationFolder, findToolchains } from "./toolchains";

/** What commands may read. Every path is a real one, and of two that hold a file, the longer decides. */
export interface ReadPolicy {
  /** Hidden, unless the user allows a path in them. */
  hidden: string[];
  /** Hidden whatever the user allows: credentials, the real project and Crewboard's own folder. */
  forbidden: string[];
  readable: string[];
  /** The links through which the readable paths are usually reached. */
  links: Link[];
}

/** Where the project is. Commands work in a copy, and read none of this. */
export interface ProjectPaths {
  folder: string;
  /** The rest of its repository: a monorepo's root, and the other checkouts. */
  checkouts: string[];
  /** Its history, and the folder that holds runs and copies. */
  private: string[];
}

/** The only top-level folders that commands see. */
const SYSTEM_FOLDERS = {
  linux: "/bin /sbin /usr /lib /lib32 /lib64 /libx32 /etc /dev /proc /sys /nix /gnu /snap".split(" "),
  darwin: "/bin /sbin /usr /dev /nix /System /Library /Applications".split(" "),
};
/** What the system's programs need from the other ones. */
const SYSTEM_DATA = {
  linux: [
    ..."dpkg rpm alternatives ca-certificates snapd/snap gems ghc texmf".split(" ").map((name) => `/var/lib/${name}`),
    "/var/cache/fontconfig",
  ],
  darwin: "/private/etc /private/var/db /private/var/select /private/var/run".split(" "),
};
/** Projects and their data, in the system's folders. */
const USER_DATA = ["/usr/src", "/usr/local/src", "/usr/local/var", "/usr/share/nginx", "/opt/homebrew/var"];
/** Inside a container, the kernel does not list these among the sockets. */
const DAEMON_SOCKETS = ["/nix/var/nix/daemon-socket"];
/** Packages that are installed at a monorepo's root are a toolchain too. */
const INSTALLED_PACKAGES = /\/(node_modules|\.?venv)(\/|$)/;

export function buildReadPolicy(
  userEnv: NodeJS.ProcessEnv,
  base: BaseEnvironment,
  { home, project, bash }: { home: string; project: ProjectPaths; bash: string },
  platform: "linux" | "darwin" = process.platform === "darwin" ? "darwin" : "linux",
): ReadPolicy {
  const system = SYSTEM_FOLDERS[platform];
  // A repository that holds the home folder, as one of dotfiles does, holds the toolchains too.
  const checkouts = findRealPaths(project.checkouts).filter((path) => !isWithin(home, path));

  const programs = [
    process.execPath,
    bash,
    ...[project.folder, ...project.checkouts.slice(0, 1)].flatMap(findProjectInterpreters),
  ];
  const holdsHome = isWithin(home, project.folder);
  // The project could make one of its own folders a link to anywhere.
  const folders = (base.env.PATH ?? "").split(delimiter).filter((path) => holdsHome || !isWithin(path, project.folder));
  const toolchains = findToolchains({ env: { ...base.env, PATH: folders.join(delimiter) }, home, system, programs });
  const forbidden = findRealPaths([
    ...(holdsHome ? [] : [project.folder]),
    ...project.private,
    ...credentialPaths(userEnv, home),
    ...DAEMON_SOCKETS,
    ...listToolchainCredentials(folders, toolchains),
    ...(process.geteuid?.() === 0 ? findPrivateFiles("/etc") : []),
  ]);

  // On macOS, git, clang and python3 are found through this cache.
  const xcrunCache = platform === "darwin" && userEnv.TMPDIR ? [join(userEnv.TMPDIR, "xcrun_db")] : [];
  const wanted = [...toolchains, ...base.settingsPaths, ...SYSTEM_DATA[platform], ...xcrunCache].filter((path) => {
    const realPath = findRealPath(path);
    if (!realPath || isWithinAny(realPath, forbidden) || isTooBroad(realPath, home)) return false;
    return !isWithinAny(realPath, checkouts) || INSTALLED_PACKAGES.test(realPath);
  });
  // `view_page` runs in the program that runs Crewboard, wherever that is.
  wanted.push(process.versions.electron ? findApplicationFolder(process.execPath) : process.execPath);
  const readable = findRealPaths(wanted);

  const settings = [join(home, ".config"), userEnv.XDG_CONFIG_HOME ?? home];
  const candidates = findRealPaths([...listTopLevel(), ...USER_DATA, home, ...settings, ...checkouts]);
  const hidden = candidates.filter((path) => path !== "/" && !system.includes(path) && !readable.includes(path));
  return { hidden, forbidden, readable, links: wanted.flatMap(traceLinks) };
}

/** A link such as `/bin` is left alone, since what it leads to decides. */
function listTopLevel(): string[] {
  return listFolder("/")
    .filter((entry) => !entry.isSymbolicLink())
    .map(({ name }) => `/${name}`);
}

/** A virtual environment is copied, but links to a Python that need not be on PATH. */
function findProjectInterpreters(folder: string): string[] {
  const links = [".venv", "venv"].flatMap((name) => traceLinks(join(folder, name, "bin/python")));
  // The project chooses these links, so they may open nothing but a Python.
  return links
    .map(({ target }) => target)
    .filter((target) => !isWithin(target, folder) && /^(python|pypy)/.test(basename(findRealPath(target) ?? "")));
}

/** Installations have settings of their own, which can hold tokens. */
function listToolchainCredentials(programFolders: string[], toolchains: string[]): string[] {
  const prefixes = findRealPaths(programFolders).map(dirname);
  // A version manager keeps its other versions of Node beside the one on PATH.
  const managers = [...new Set(prefixes.map(dirname))].filter((folder) => folder !== "/");
  const versions = managers.flatMap((folder) => listFolder(folder).map(({ name }) => join(folder, name)));
  return [
    ...[...prefixes, ...versions].map((prefix) => join(prefix, "etc/npmrc")),
    ...toolchains.flatMap((folder) => [".env", ".npmrc", ".condarc", "pip.conf"].map((name) => join(folder, name))),
  ];
}

/** What only root may read, such as host keys and services' passwords. */
function findPrivateFiles(folder: string): string[] {
  return listFolder(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && (stats.mode & 0o004) === 0) return [path];
    return entry.isDirectory() ? findPrivateFiles(path) : [];
  });
}
