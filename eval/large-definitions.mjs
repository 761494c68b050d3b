import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod";

const text = z.string().min(1);
const commitId = z.string().regex(/^[0-9a-f]{40}$/, "must be a full commit id");

/** A feature that was merged into a public project. */
const LargeCase = z.looseObject({
  repository: z.url(),
  licence: text,
  language: text,
  /** Where the agents start. */
  parent: commitId,
  /** The feature as it was merged. */
  commit: commitId,
  request: text,
  /** The hidden tests, which are taken from `commit` and laid over the proposal. */
  testFiles: z.array(text).min(1),
  /** Parts of the names of tests that a correct solution could fail. */
  unfairTests: z.array(text).default([]),
  /** These three shell commands come from Crewboard's recipe for the project, unless they are given. */
  install: text.optional(),
  check: text.optional(),
  test: text.optional(),
  keptAside: z.boolean().default(false),
});

/** Each `.mjs` file of the folder exports one case. */
export function readLargeCases(folder) {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".mjs")) : [];
  return Promise.all(
    files.map(async (file) => {
      const path = join(folder, file);
      const { data, error } = LargeCase.safeParse((await import(pathToFileURL(path).href)).default);
      if (error) throw new Error(`${path} is not a large case.\n${z.prettifyError(error)}`);
      return { ...data, name: file.slice(0, -".mjs".length), large: true };
    }),
  );
}
