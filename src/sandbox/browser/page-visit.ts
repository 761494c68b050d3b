import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../run/limits";
import type { Exchange } from "../shell";
import { type AppFiles, formatDriverCommand, readLeftFile } from "./driver-command";

export type Step = { click: string } | { fill: string; value: string } | { press: string };

/** What page-driver.ts is asked to do. */
export interface Visit {
  url: string;
  steps: Step[];
  width: number;
  files: AppFiles & { screenshot: string };
  /** The file in which cookies and storage are kept from one visit to the next. */
  login: string;
}

/** The driver's exit codes. Hosts that were blocked are offered to the user only after a command that did not exit 0. */
export const OUTCOME = { seen: 0, unfinished: 1, seenWithFailedRequests: 3 };

export interface PlannedVisit {
  /** Starts the browser, and the app if it was given, and prints what the page shows. */
  command: string;
  exchange: Exchange;
  /** Gives the JPEG that the command left, in base64, and removes its files. */
  takeScreenshot(): Promise<string | undefined>;
}

export function planVisit(
  { start, ...wanted }: Omit<Visit, "files" | "login"> & { start?: string },
  temp: string,
): PlannedVisit {
  const stem = join(temp, `page-${randomUUID()}`);
  const files = { screenshot: `${stem}.jpg`, appOutput: `${stem}.log`, appFailed: `${stem}.failed` };
  const visit: Visit = { ...wanted, files, login: join(temp, "browser-login.json") };
  return {
    command: formatDriverCommand("page-driver.js", visit, start),
    exchange: { paths: [files.screenshot] },
    async takeScreenshot() {
      const screenshot = await readLeftFile(files.screenshot, LIMITS.imageBytes);
      await Promise.all(Object.values(files).map((path) => rm(path, { force: true, recursive: true })));
      return screenshot?.toString("hex", 0, 3) === "ffd8ff" ? screenshot.toString("base64") : undefined;
    },
  };
}
