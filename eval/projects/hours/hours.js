import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { parseLog } from "./lib/log.js";
import { report } from "./lib/report.js";

try {
  const { positionals } = parseArgs({ allowPositionals: true });
  if (positionals.length !== 1) throw new Error("usage: node hours.js LOG");
  console.log(report(parseLog(readFileSync(positionals[0], "utf8"))));
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
