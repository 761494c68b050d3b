import { defineConfig } from "vitest/config";

const markdownAsText = {
  name: "markdown-as-text",
  transform: (source, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(source)};` : undefined),
};

export default defineConfig({
  plugins: [markdownAsText],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/editor/**"],
    globalSetup: ["test/support/project-build.mjs"],
    // By default one core is left idle, which doubles the time on a small CI machine.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
