import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { markdownAsText } from "../../vitest.config.mjs";

export default defineConfig({
  root: fileURLToPath(new URL("../..", import.meta.url)),
  plugins: [markdownAsText],
  test: {
    include: ["test/editor/**/*.test.ts"],
    globalSetup: "test/support/build-folder.mjs",
    // One editor at a time leaves room for the other tests, which `npm test` runs meanwhile.
    fileParallelism: false,
    // One process for all files lets them share an editor.
    isolate: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
