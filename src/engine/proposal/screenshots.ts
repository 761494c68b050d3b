import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { compareProbes } from "../../run/state/probes";
import type { RunState } from "../../run/state/state";
import { listScreenshots, nameScreenshot, SCREENSHOT_PAGE, SIDE_WORDS, SIDES } from "../../run/views/probe-text";

const STYLE = "body { font-family: sans-serif } td { width: 50%; vertical-align: top } img { max-width: 100% }";

function escapeHtml(text: string): string {
  return text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function renderPage(state: RunState): string {
  const rows = compareProbes(state).map((comparison, index) => {
    if (!SIDES.some((side) => comparison[side]?.screenshot)) return "";
    const cells = SIDES.map((side) => {
      const picture = comparison[side]?.screenshot ? `<img src="${nameScreenshot(index, side)}" alt="">` : "None.";
      return `<td><p>${SIDE_WORDS[side]}</p>${picture}</td>`;
    });
    return `<h2>${escapeHtml(comparison.probe.name)}</h2>\n<table><tr>${cells.join("")}</tr></table>\n`;
  });
  return `<!doctype html>\n<meta charset="utf-8">\n<title>Before and after</title>\n<style>${STYLE}</style>\n${rows.join("")}`;
}

/** Gives the folder, unless there are no screenshots. */
export async function saveScreenshots(state: RunState, runFolder: string): Promise<string | undefined> {
  const screenshots = listScreenshots(state);
  if (screenshots.length === 0) return undefined;
  const folder = join(runFolder, "proof");
  await mkdir(folder, { recursive: true });
  for (const { file, image } of screenshots) await writeFile(join(folder, file), image.data, "base64");
  await writeFile(join(folder, SCREENSHOT_PAGE), renderPage(state));
  return folder;
}
