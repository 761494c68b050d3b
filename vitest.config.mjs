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
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
