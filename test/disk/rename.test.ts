import { rename } from "node:fs/promises";
import { afterEach, expect, test, vi } from "vitest";
import { renamePatiently } from "../../src/disk/rename";

vi.mock("node:fs/promises", () => ({ rename: vi.fn() }));
afterEach(() => void vi.unstubAllGlobals());

test.each([
  ["win32", "EPERM", 3],
  ["win32", "ENOENT", 1],
  ["linux", "EPERM", 1],
])("on %s, a rename that twice fails with %s is tried %i times", async (platform, code, tries) => {
  const refusal = Object.assign(new Error(code), { code });
  vi.mocked(rename).mockReset().mockRejectedValueOnce(refusal).mockRejectedValueOnce(refusal);
  vi.stubGlobal("process", { ...process, platform });
  const outcome = await renamePatiently("a", "b").catch((error) => error);
  expect([outcome, vi.mocked(rename).mock.calls.length]).toEqual([tries === 1 ? refusal : undefined, tries]);
});
