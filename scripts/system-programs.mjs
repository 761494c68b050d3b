import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { findChromium, findProgram, fromCondaForge, run } from "./programs.mjs";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** Debian keeps the server's programs off PATH. */
function findPostgres() {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = versions.map((version) => join(DEBIAN_POSTGRES, version, "bin"));
  return findProgram("initdb") ?? findProgram("initdb", folders);
}

const findMysql = () => findProgram("mysqld") ?? findProgram("mysqld", ["/usr/sbin"]);

// A program is needed only on the systems whose package manager its row names.
export const TO_RUN = [
  { program: "git", apt: "git", conda: "git", brew: "git", winget: "Git.Git" },
  { program: "bwrap", apt: "bubblewrap", conda: "bubblewrap" },
  { program: "socat", apt: "socat", conda: "socat" },
  { program: "nsenter", apt: "util-linux", conda: "util-linux" },
];
export const TO_EVALUATE = [
  ...TO_RUN,
  { program: "chromium", find: findChromium, apt: "chromium", brew: "google-chrome", winget: "Google.Chrome" },
];
export const TO_TEST = [
  ...TO_EVALUATE,
  { program: "curl", apt: "curl", conda: "curl" },
  { program: "openssl", apt: "openssl", conda: "openssl" },
  { program: "python3", apt: "python3", conda: "python", brew: "python" },
  { program: "pytest", apt: "python3-pytest", conda: "pytest", brew: "pytest" },
  { program: "django-admin", apt: "python3-django", conda: "django" },
  { program: "javac", apt: "default-jdk-headless", conda: "openjdk", brew: "openjdk" },
  { program: "mvn", apt: "maven", conda: "maven", brew: "maven" },
  { program: "go", apt: "golang-go", conda: "go", brew: "go" },
  { program: "cargo", apt: "cargo", conda: "rust", brew: "rust" },
  { program: "cc", apt: "gcc", conda: "c-compiler", brew: "gcc" },
  { program: "pgrep", apt: "procps", conda: "procps-ng" },
  { program: "initdb", find: findPostgres, apt: "postgresql", conda: "postgresql", brew: "postgresql" },
  { program: "mysqld", find: findMysql, apt: "mariadb-server", conda: "mysql-server", brew: "mysql" },
  { program: "mysql", apt: "mariadb-client", conda: "mysql-client", brew: "mysql" },
  { program: "redis-server", apt: "redis-server", conda: "redis-server", brew: "redis" },
];

/** rustup puts one on PATH that fails until its component is added. */
function findRustAnalyzer() {
  const found = process.env.PATH.split(delimiter).map((folder) => findProgram("rust-analyzer", [folder]));
  return found.find((path) => path && spawnSync(path, ["--version"]).status === 0);
}

/** Installs the language servers that only their own tests use, and gives their folders. They stay off PATH. */
export function installLanguageServers() {
  installPrograms([
    { program: "rust-analyzer", find: findRustAnalyzer, apt: "rust-web-analyzer", brew: "rust-analyzer" },
  ]);
  return ["gopls", "ty"].map((name) => {
    const path = fromCondaForge(name, name) ?? findProgram(name);
    if (!path) throw new Error(`Missing: ${name}. Install it, or micromamba, then try again.`);
    return dirname(path);
  });
}

const MANAGERS = {
  linux: { key: "apt", command: "sudo apt-get install" },
  darwin: { key: "brew", command: "brew install" },
  win32: { key: "winget", command: "winget install" },
};

/** Installs what is missing, by apt as root or else from conda-forge, and puts it on this process's PATH. */
export function installPrograms(rows) {
  const { key, command } = MANAGERS[process.platform];
  const find = (row) => (row.find ?? findProgram)(row.program);
  const absent = rows.filter((row) => row[key] && !find(row));
  const packages = (some) => some.map((row) => row[key]);

  if (absent.length > 0 && process.getuid?.() === 0 && findProgram("apt-get")) {
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    run("apt-get", ["update", "-qq"], { env });
    run("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", ...packages(absent)], { env });
  }

  const missing = [];
  for (const row of rows.filter((row) => row[key])) {
    const path = find(row) ?? (row.conda && fromCondaForge(row.conda, row.program));
    if (!path) missing.push(row);
    else if (!findProgram(row.program)) process.env.PATH += delimiter + dirname(path);
  }
  if (missing.length > 0) {
    const names = missing.map((row) => row.program).join(", ");
    throw new Error(`Missing: ${names}. Run \`${command} ${packages(missing).join(" ")}\`, then try again.`);
  }
}
