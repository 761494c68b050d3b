import { randomUUID } from "node:crypto";
import { constants, open, rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { LIMITS } from "../run/limits";
import { ASSETS } from "./assets";
import { quote } from "./quote";

export type Step = { click: string } | { fill: string; value: string } | { press: string };

/** What page-driver.ts is asked to do. */
export interface Visit {
  url: string;
  steps: Step[];
  width: number;
  /** The file to write the report to. */
  report: string;
  /** A file that appears if the app's command fails. */
  appFailed: string;
}

const PageReport = z.object({
  /** Why the visit did not get to its end. */
  fault: z.string().optional(),
  page: z.object({ url: z.string(), title: z.string(), tree: z.string(), screenshot: z.base64() }).optional(),
  errors: z.array(z.string()),
  failed_requests: z.array(z.string()),
});
export type PageReport = z.infer<typeof PageReport>;

export interface PlannedVisit {
  /** Starts the app and the browser. They must share one command, since each has a loopback of its own. */
  command: string;
  /** Gives what the driver left, if anything, and removes it. */
  takeReport(): Promise<PageReport | undefined>;
}

export function planVisit(
  { start, ...wanted }: Pick<Visit, "url" | "steps" | "width"> & { start?: string },
  temp: string,
): PlannedVisit {
  const report = join(temp, `page-${randomUUID()}`);
  const visit: Visit = { ...wanted, report, appFailed: `${report}.failed` };
  const driver = [process.execPath, join(ASSETS, "page-driver.js"), JSON.stringify(visit)].map(quote).join(" ");
  const app = start ? `{ (eval ${quote(start)}) || touch ${quote(visit.appFailed)}; } &\n` : "";
  return {
    command: `${app}ELECTRON_RUN_AS_NODE=1 ${driver}`,
    async takeReport() {
      const taken = await readReport(report).catch(() => undefined);
      await Promise.all([report, visit.appFailed].map((path) => rm(path, { force: true, recursive: true })));
      return taken;
    },
  };
}

/** The app can write to this folder too, so the file may be a link, a pipe or endless. */
async function readReport(path: string): Promise<PageReport | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > LIMITS.imageBytes) return undefined;
    return PageReport.parse(JSON.parse(await file.readFile("utf8")));
  } finally {
    await file.close();
  }
}
