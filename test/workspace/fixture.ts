import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { onTestFinished } from "vitest";
import { openWorkspace, type WorkspaceOptions } from "../../src/workspace/open";
import type { Copy, Files, Workspace } from "../../src/workspace/workspace";

export type Tree = Record<string, string | Uint8Array>;

export function put(folder: string, files: Tree) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), content);
  }
}

/** Every file and link under a folder, `.git` included, with its bytes, mode and time. */
export function fingerprint(folder: string, within = ""): Record<string, string> {
  const entries = fs.readdirSync(join(folder, within)).map((name) => {
    const path = join(within, name);
    const stats = fs.lstatSync(join(folder, path));
    if (stats.isDirectory()) return { [path]: "folder", ...fingerprint(folder, path) };
    if (stats.isSymbolicLink()) return { [path]: fs.readlinkSync(join(folder, path)) };
    const content = stats.isFile() ? fs.readFileSync(join(folder, path), "latin1") : "";
    return { [path]: `${stats.mode} ${stats.mtimeMs} ${content}` };
  });
  return Object.assign({}, ...entries);
}

/** A project at `user/project`, with a home and a data folder of its own. */
export function fixture(files: Tree = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "crewboard-")));
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }));
  const user = join(base, "user");
  const home = join(base, "home");
  const dir = join(base, "data");
  const folder = join(user, "project");
  fs.mkdirSync(folder, { recursive: true });
  put(folder, files);
  put(home, { ".gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n[protocol.file]\nallow = always\n" });
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const options = { folder, dir, env, ripgrep: rgPath, shareSecrets: [], exclude: [] };
  const sh = (script: string, cwd = folder, more = {}) =>
    execFileSync("bash", ["-ec", script], { cwd, env: { ...env, ...more }, encoding: "utf8", stdio: "pipe" });
  const open = (changes: Partial<WorkspaceOptions> = {}) => openWorkspace({ ...options, ...changes });
  return {
    base,
    user,
    home,
    dir,
    folder,
    env,
    options,
    sh,
    open,
    /** A snapshot, and a copy of it. */
    async start(changes: Partial<WorkspaceOptions> = {}) {
      const workspace = await open(changes);
      const snapshot = await workspace.snapshot();
      const { commit } = snapshot.version;
      return { workspace, snapshot, commit, copy: await workspace.claimCopy("run/a", commit) };
    },
    /** Runs a command in a copy, as an agent would. */
    async command(copy: Copy, script: string) {
      const needs = await copy.prepareForCommands();
      return sh(script, copy.root, { ...needs.env, PATH: [...needs.path, env.PATH].join(":") });
    },
  };
}

export const COMMIT = "git init -q && git add -A && git commit -qm first";

export const bytes = (text: string) => Buffer.from(text);

export const read = async (files: Files, path: string) => Buffer.from(await files.read(path)).toString();

export const search = (files: Files, pattern: string, more = {}) =>
  files.search({ pattern, limit: 100, signal: new AbortController().signal, ...more });

export const captured = async (copy: Copy) =>
  (await copy.capture()).map(({ path, before, after }) => `${before ? (after ? "M" : "D") : "A"} ${path}`);

export async function commitFiles(
  { objects }: Workspace,
  from: string,
  files: Record<string, string | null>,
  parents?: string[],
) {
  const stored = new Map();
  for (const [path, text] of Object.entries(files))
    stored.set(path, text === null ? null : { blob: (await objects.writeBlobs([bytes(text)]))[0], mode: "100644" });
  return objects.commit(from, stored, parents);
}
