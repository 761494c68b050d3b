import { defineConfig } from "vitest/config";

/** What `npm run test:fast` runs: the folders that start no sandbox or command line, and a core of the engine's tests. */
const FAST = [
  "test/*.test.ts",
  "test/{models,panel,review,run,store,text}/**/*.test.ts",
  "test/agent/conversation.test.ts",
  "test/proposal/decide.test.ts",
  "test/roles/{prompts,roles}.test.ts",
  "test/team/{approval,scheduler,together}.test.ts",
];

export const markdownAsText = {
  name: "markdown-as-text",
  transform: (source, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(source)};` : undefined),
};

const project = (name, test) => ({
  plugins: [markdownAsText],
  test: { name, testTimeout: 120_000, hookTimeout: 120_000, ...test },
});

export default defineConfig({
  test: {
    globalSetup: ["test/support/build-folder.mjs"],
    // By default one core is left idle, which doubles the time on a small CI machine.
    maxWorkers: "100%",
    projects: [
      project("fast", { include: FAST }),
      project("slow", { include: ["test/**/*.test.ts"], exclude: [...FAST, "test/editor/**"] }),
    ],
  },
});
