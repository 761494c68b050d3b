import { posix } from "node:path";
import { isOutside } from "../../run/package-paths";
import { decode } from "../../text/encoding";
import { isUnder } from "../../workspace/paths";
import type { FileChange } from "./hunks";

export interface PackageManager {
  lockfile: string;
  manifest: string;
  install: string;
}

export const PACKAGE_MANAGERS: PackageManager[] = [
  { lockfile: "pnpm-lock.yaml", manifest: "package.json", install: "pnpm install" },
  { lockfile: "yarn.lock", manifest: "package.json", install: "yarn install" },
  { lockfile: "bun.lock", manifest: "package.json", install: "bun install" },
  { lockfile: "bun.lockb", manifest: "package.json", install: "bun install" },
  { lockfile: "package-lock.json", manifest: "package.json", install: "npm install" },
  { lockfile: "npm-shrinkwrap.json", manifest: "package.json", install: "npm install" },
  { lockfile: "uv.lock", manifest: "pyproject.toml", install: "uv sync" },
  { lockfile: "poetry.lock", manifest: "pyproject.toml", install: "poetry install" },
  { lockfile: "pdm.lock", manifest: "pyproject.toml", install: "pdm install" },
  { lockfile: "Pipfile.lock", manifest: "Pipfile", install: "pipenv install" },
  { lockfile: "Gemfile.lock", manifest: "Gemfile", install: "bundle install" },
  { lockfile: "composer.lock", manifest: "composer.json", install: "composer install" },
  { lockfile: "mix.lock", manifest: "mix.exs", install: "mix deps.get" },
  { lockfile: "pubspec.lock", manifest: "pubspec.yaml", install: "dart pub get" },
  { lockfile: "Cargo.lock", manifest: "Cargo.toml", install: "cargo fetch" },
  { lockfile: "go.sum", manifest: "go.mod", install: "go mod download" },
];

const HEADER_BYTES = 1_000;
const GENERATED_PATH =
  /(^|\/)(__generated__|generated)\/|\.(min\.(js|css)|(js|css)\.map|pb\.go|(gen|generated)\.\w+)$|_pb2\.pyi?$/;
const GENERATED_HEADER =
  /^\W*(@generated\b|(code |this file (is|was) )?(auto-?|automatically )?generated\b.*\bdo not (edit|modify))/im;
const GENERATOR_INPUT = /\.(proto|graphql|gql|prisma)$|(^|\/)(openapi|swagger)[^/]*\.(json|ya?ml)$/;

export function findPackageManager(lockfile: string): PackageManager | undefined {
  return PACKAGE_MANAGERS.find((manager) => manager.lockfile === posix.basename(lockfile));
}

function readHeader({ before, after }: FileChange): string {
  const bytes = (before ?? after)?.content.bytes;
  return (bytes && decode(bytes.subarray(0, HEADER_BYTES))) ?? "";
}

/** An existing file is judged by the header that it had, so that a change cannot fold itself away by adding one. */
export function isGenerated(change: FileChange): boolean {
  const { path } = change;
  return (
    findPackageManager(path) !== undefined || GENERATED_PATH.test(path) || GENERATED_HEADER.test(readHeader(change))
  );
}

/** The changed files, written by hand, that a generated one follows from. */
export function findCauses(generated: FileChange, written: readonly FileChange[]): FileChange[] {
  const manager = findPackageManager(generated.path);
  if (manager) {
    const folder = generated.path.slice(0, -manager.lockfile.length).replace(/\/$/, "");
    const isCovered = (path: string): boolean => isOutside(folder) || isUnder(folder, path);
    return written.filter(({ path }) => posix.basename(path) === manager.manifest && isCovered(path));
  }
  const header = readHeader(generated);
  const named = written.filter(({ path }) => header.includes(posix.basename(path)));
  return named.length > 0 ? named : written.filter(({ path }) => GENERATOR_INPUT.test(path));
}
