import type { Image } from "../schema/conversation";
import type { ProbeResult } from "../schema/probes";
import { compareProbes, type ProbeComparison } from "../state/probes";
import type { RunState } from "../state/state";

// A probe's results as people and the reviewer read them.

export const SIDES = ["before", "after"] as const;
export type Side = (typeof SIDES)[number];
export const SIDE_WORDS: Record<Side, string> = { before: "Before", after: "After" };

/** The page that shows the screenshots side by side, in their folder. */
export const SCREENSHOT_PAGE = "index.html";

export function describeProbe({ verdict, before, after }: ProbeComparison): string {
  switch (verdict) {
    case "proves":
      return `Passes. Without the change it failed. ${before?.reason ?? ""}`.trim();
    case "passes":
      if (before?.outcome === "passed") return "Passes without the change too, so it proves nothing.";
      return `Passes, but could not be tried without the change. ${before?.reason ?? ""}`.trim();
    case "fails":
      return `Fails. ${after?.reason ?? ""}`.trim();
    case "not_run":
      return `Not run. ${after?.reason ?? ""}`.trim();
  }
}

export function describeResponse({ request, status, body }: ProbeResult["responses"][number]): string {
  return `${request} → ${status} ${body}`.trim();
}

/** The file that a probe's screenshot is saved as. `index` is the probe's place in `compareProbes`. */
export function nameScreenshot(index: number, side: Side): string {
  return `probe-${index + 1}-${side}.jpg`;
}

export function listScreenshots(state: RunState): { file: string; image: Image }[] {
  return compareProbes(state).flatMap((comparison, index) =>
    SIDES.flatMap((side) => {
      const image = comparison[side]?.screenshot;
      return image ? [{ file: nameScreenshot(index, side), image }] : [];
    }),
  );
}
