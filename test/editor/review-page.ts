import { afterEach, beforeEach, expect, vi } from "vitest";
import type { Editor } from "./support/editor.ts";

/** The parts of the workbench that the review draws. */
export function reviewPage(editor: Editor) {
  // Each test starts where the last one ended, so after a failure the rest would only wait out their time.
  let failed: string | undefined;
  beforeEach(() => expect(failed, "an earlier step failed").toBeUndefined());
  afterEach(async ({ task }) => {
    if (failed || task.result?.state !== "fail") return;
    failed = task.name;
    await editor.screenshot(`.cache/failures/${task.name.replace(/\W+/g, "-")}.png`);
  });
  const toast = (text: string | RegExp) => editor.page.locator(".notification-toast", { hasText: text });
  const row = (label: string) =>
    editor.page.locator(".sidebar .monaco-list-row").filter({ has: editor.page.getByText(label, { exact: true }) });
  const lenses = (label: string) =>
    editor.page.locator(".codelens-decoration a:visible", { hasText: new RegExp(`^\\s*${label}$`) });
  return {
    toast: (text: string) => toast(text).first(),
    row,
    lenses,
    thread: (text: string) => editor.page.locator(".review-widget", { hasText: text }),
    tab: (name: string) => editor.page.locator(".tab.active", { hasText: name }),
    status: (text: string | RegExp) =>
      editor.page.locator(".statusbar-item", { hasText: text }).first().waitFor({ timeout: 60_000 }),
    /** Old lenses linger for a moment after a decision, so this waits until there are as many as there should be. */
    async clickLens(label: string, index: number, of: number) {
      await expect.poll(() => lenses(label).count()).toBe(of);
      await lenses(label).nth(index).click();
    },
    async clickInRow(label: string, button: string) {
      await row(label).hover();
      await row(label).getByRole("button", { name: button }).click();
    },
    clickInToast: (text: string | RegExp, button: string) =>
      toast(text).getByRole("button", { name: button, exact: true }).first().click(),
    /** The view starts collapsed and small, to leave room for the conversation. This gives it half the sidebar. */
    async expandChanges() {
      const header = editor.page.locator(".sidebar .pane-header", { hasText: "Changes" });
      if ((await header.getAttribute("aria-expanded")) === "false") await header.locator("h3").first().click();
      const { mouse } = editor.page;
      // The header slides into place, and a press beside its edge would collapse the view again.
      await header.hover();
      const drag = async () => {
        const { x, y } = await header.boundingBox();
        const middle = editor.page.viewportSize().height / 2;
        await mouse.move(x + 100, y);
        await mouse.down();
        await mouse.move(x + 100, middle - 20, { steps: 2 });
        await mouse.up();
        expect((await header.boundingBox()).y).toBeLessThan(middle);
      };
      await vi.waitFor(drag, { timeout: 30_000, interval: 500 });
    },
    clearToasts: () => editor.command("Notifications: Clear All Notifications"),
    async build(request: string) {
      await editor.command("Crewboard: Build a Feature");
      await editor.answer(request);
    },
  };
}
