import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";

/** A script for `node -e`. Its imports are relative to `src`. */
export function bundled(source: string): string {
  const stdin = { contents: source, resolveDir: `${import.meta.dirname}/../../src` };
  const options = { bundle: true, minify: true, write: false, platform: "node" } as const;
  return buildSync({ stdin, ...options }).outputFiles[0].text;
}

/** Starts a program that ends with the test. `line` gives the next line that it prints. */
export function started(program: string, args: string[]) {
  const child = spawn(program, args, { env: { PATH: process.env.PATH }, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ended = new Promise((resolve) => child.on("exit", resolve));
  return { child, ended, line: async (): Promise<string> => (await lines.next()).value };
}
