import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** What `npm run test:fast` runs: the folders that start no sandbox or command line, and a core of the engine's tests. */
const FAST = [
  "test/*.test.ts",
  "test/{language,models,panel,review,run,store,text}/**/*.test.ts",
  "test/agent/conversation.test.ts",
  "test/proposal/decide.test.ts",
  "test/roles/{prompts,roles}.test.ts",
  "test/team/{approval,scheduler,together}.test.ts",
];

/** Workers run only on Linux. */
const NOT_HERE = process.platform === "linux" ? [] : ["test/remote/**"];

/** These start first, so that no core is left idle while the last of them ends. */
const LONGEST = ["package/installed", "remote/", "engine/crashes", "eval/", "package/demo", "cli/", "sandbox/"];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    const longest = LONGEST.flatMap((name) => sorted.filter(({ moduleId }) => moduleId.includes(`/test/${name}`)));
    return [...new Set([...longest, ...sorted])];
  }
}

export const markdownAsText = {
  name: "markdown-as-text",
  transform: (source, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(source)};` : undefined),
};

const files = readdirSync(new URL("test", import.meta.url), { recursive: true })
  .filter((path) => path.endsWith(".test.ts"))
  .map((path) => `test/${path.replaceAll("\\", "/")}`);
const mocking = files.filter((path) =>
  /\bvi\.(mock|doMock)\(/.test(readFileSync(new URL(path, import.meta.url), "utf8")),
);
const notMocking = files.filter((path) => !mocking.includes(path));

const project = (name, test) => ({
  plugins: [markdownAsText],
  test: { name, setupFiles: ["test/support/setup.ts"], testTimeout: 300_000, hookTimeout: 300_000, ...test },
});

/** Loading the source takes longer than most files' tests, so only a file that mocks a module gets a new process. */
const splitByIsolation = (name, include, exclude = []) => [
  project(name, { include, exclude: [...exclude, ...mocking], isolate: false }),
  project(`${name}-isolated`, { include, exclude: [...exclude, ...notMocking], isolate: true }),
];

export default defineConfig({
  test: {
    globalSetup: ["test/support/build-folder.mjs"],
    // By default one core is left idle, which doubles the time on a small CI machine.
    maxWorkers: "100%",
    sequence: { sequencer: LongestFirst },
    projects: [
      ...splitByIsolation("fast", FAST),
      ...splitByIsolation("slow", ["test/**/*.test.ts"], [...FAST, "test/editor/**", ...NOT_HERE]),
    ],
  },
});
