import assert from "node:assert/strict";
import { test } from "node:test";
import { parseLog } from "../lib/log.js";
import { report } from "../lib/report.js";

test("adds up by project", () => {
  const log = "2025-03-03 1h30m website\n2025-03-04 45m bookkeeping\n2025-03-04 2h website\n";
  assert.equal(report(parseLog(log)), "0:45 bookkeeping\n3:30 website\n4:15 total");
});

test("names a bad line", () => {
  assert.throws(() => parseLog("\nyesterday 1h website"), /line 2/);
});
