import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const NEEDED = /^(PATH|PATHEXT|LANG|SYSTEMROOT|COMSPEC|TE?MP|TMPDIR)$/i;
const FOR_THE_REGISTRY = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY|npm_config_(registry|cache))$/i;

/** A temporary folder that lasts for the test file, and an environment with no key whose home is inside it. */
export function workshop() {
  const work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-test-")));
  afterAll(() => rmSync(work, { recursive: true, force: true, maxRetries: 3 }));
  const folder = (name: string) => {
    mkdirSync(join(work, name), { recursive: true });
    return join(work, name);
  };
  const kept = Object.entries(process.env).filter(([name]) => NEEDED.test(name) || FOR_THE_REGISTRY.test(name));
  const env = { ...Object.fromEntries(kept), HOME: folder("home"), CREWBOARD_HOME: folder("runs") };
  return { folder, env };
}

/** Runs Node without blocking this process, in which the fake model answers. */
export function node(args: string[], options: { cwd: string; env: object }) {
  return new Promise<{ exit: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ exit: error ? (error.code ?? -1) : 0, stdout, stderr }),
    ).stdin.end();
  });
}

export const lastJson = (text: string) => JSON.parse(text.trim().split("\n").at(-1));
