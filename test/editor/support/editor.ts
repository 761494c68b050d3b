import type { Page } from "playwright-core";
import { vi } from "vitest";
import { installBuild } from "./build.ts";
import {
  createProfile,
  type EditorOptions,
  launchCodeServer,
  launchDesktop,
  type Profile,
  usesCodeServer,
  type Window,
} from "./launch.ts";

export type Editor = Awaited<ReturnType<typeof openEditor>>;

/** An editor with a profile and a process of its own. */
export async function openEditor(given: EditorOptions) {
  const options = given.extensions || given.developmentPath ? given : { ...given, extensions: await installBuild() };
  const profile = createProfile(options);
  const window = usesCodeServer() ? await launchCodeServer(options, profile) : await launchDesktop(options, profile);
  const close = async () => {
    await window.close();
    profile.remove();
  };
  return driveWindow({ ...window, close }, profile);
}

export async function driveWindow({ page, load, close }: Window, profile: Profile) {
  page.setDefaultTimeout(60_000);
  const workbench = () => page.locator(".monaco-workbench .statusbar").waitFor({ timeout: 90_000 });
  try {
    await load?.();
    await workbench();
  } catch (error) {
    await close();
    throw error;
  }

  const command = (label: string) => search(page, `>${label}`, label);
  return {
    page,
    /** The extension host's environment, with which the command line sees the same runs. */
    env: profile.env,
    /** The content of the visible webview. */
    webview: page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame"),
    /** Runs a command by its whole label in the palette, such as "Crewboard: Stop". */
    command,
    /** Chooses an item of the open quick pick. */
    pick: (label: string) => item(page, label).click(),
    /** Types into the input box that a command has opened, and confirms. */
    async answer(text: string) {
      await page.locator(".quick-input-message:visible").waitFor();
      await quickInput(page).fill(text);
      await page.keyboard.press("Enter");
    },
    /** Opens a view container by its title in the activity bar. */
    async openSidebar(title: string) {
      const tab = page.locator(".activitybar").getByRole("tab", { name: new RegExp(`^${title}`) });
      if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
    },
    async openFile(path: string) {
      const name = path.slice(path.lastIndexOf("/") + 1);
      await search(page, path, name);
      await page.locator(".tab.active", { hasText: name }).waitFor();
    },
    async reload() {
      await Promise.all([page.waitForEvent("load", { timeout: 90_000 }), command("Developer: Reload Window")]);
      await workbench();
    },
    /** "Dark Modern", "Light Modern", "Dark High Contrast" or "Light High Contrast". */
    async setTheme(label: string) {
      await command("Preferences: Color Theme");
      await page.getByPlaceholder(/Select Color Theme/).fill(label);
      await item(page, label).click();
      const kind = label.includes("Contrast") ? ["hc-light", "hc-black"] : ["vs", "vs-dark"];
      await page.locator(`.monaco-workbench.${kind[label.includes("Light") ? 0 : 1]}`).waitFor();
    },
    screenshot: (path: string) => page.screenshot({ path }),
    close,
  };
}

const quickInput = (page: Page) => page.locator(".quick-input-box input");

const item = (page: Page, label: string) =>
  page
    .locator(".quick-input-list .label-name")
    .filter({ has: page.getByText(label, { exact: true }) })
    .first();

/**
 * Each try opens the palette anew: one that opened before an extension's commands existed never lists them, and a
 * webview that finishes loading takes the focus, which closes it.
 */
async function search(page: Page, query: string, label: string) {
  await vi.waitFor(
    async () => {
      if (await quickInput(page).isVisible()) await page.keyboard.press("Escape");
      await page.keyboard.press("F1");
      await quickInput(page).fill(query, { timeout: 3000 });
      await item(page, label).waitFor({ timeout: 3000 });
      // A click that is given up too soon may still arrive, and the command would then run twice.
      await item(page, label).click({ timeout: 15_000 });
    },
    { timeout: 120_000 },
  );
}
