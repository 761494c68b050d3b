// Runs before each test file.
import { afterAll, vi } from "vitest";

// The source looks for its bundles beside itself, where only a build has them.
vi.mock("../../src/sandbox/assets", async () => ({ ASSETS: (await import("./build")).DIST }));

// The next file may run in the same process.
afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});
