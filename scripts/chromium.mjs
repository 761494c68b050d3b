import { chromium } from "playwright-core";
import { findChromium } from "./programs.mjs";

// Chromium reads only the last list that it is given, so this one also names what Playwright would have turned off.
const DISABLED_FEATURES = [
  // Each window would load two hidden pages for its address bar, which costs more than a simple page does.
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  // Calls to the browser's maker, and to the local network.
  "AimEnabled",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PreconnectToSearch",
  // Behaviour that Playwright does not expect.
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "PaintHolding",
  "ThirdPartyStoragePartitioning",
];

/** The installed Chromium or Chrome, with no window. */
export function launchChromium() {
  const args = ["--disable-gpu", `--disable-features=${DISABLED_FEATURES.join(",")}`];
  return chromium.launch({ executablePath: findChromium(), args });
}
