import { randomUUID } from "node:crypto";
import { constants, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../run/limits";
import { ASSETS } from "../assets";
import { quote } from "../shell";

export type Step = { click: string } | { fill: string; value: string } | { press: string };

/** What page-driver.ts is asked to do. */
export interface Visit {
  url: string;
  steps: Step[];
  width: number;
  /** `appFailed` appears if the app's command fails. */
  files: { screenshot: string; appOutput: string; appFailed: string };
  /** The file in which cookies and storage are kept from one visit to the next. */
  login: string;
}

/** The driver's exit codes. Hosts that were blocked are offered to the user only after a command that did not exit 0. */
export const OUTCOME = { seen: 0, unfinished: 1, seenWithFailedRequests: 3 };

export interface PlannedVisit {
  /** Starts the browser, and the app if it was given, and prints what the page shows. */
  command: string;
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
  const driver = [process.execPath, "--no-warnings", join(ASSETS, "page-driver.js"), JSON.stringify(visit)]
    .map(quote)
    .join(" ");
  const app = start
    ? `{ (eval ${quote(start)}) || touch ${quote(files.appFailed)}; } &> ${quote(files.appOutput)} &\n`
    : "";
  return {
    command: `${app}ELECTRON_RUN_AS_NODE=1 ${driver}`,
    async takeScreenshot() {
      const screenshot = await readJpeg(files.screenshot).catch(() => undefined);
      await Promise.all(Object.values(files).map((path) => rm(path, { force: true, recursive: true })));
      return screenshot;
    },
  };
}

/** The app can write to this folder too, so the file may be a link, a pipe or endless. */
async function readJpeg(path: string): Promise<string | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > LIMITS.imageBytes) return undefined;
    const bytes = await file.readFile();
    return bytes.toString("hex", 0, 3) === "ffd8ff" ? bytes.toString("base64") : undefined;
  } finally {
    await file.close();
  }
}
