import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { FrameLocator, Locator } from "playwright-core";
import { expect } from "vitest";
import { approve } from "../support/script.mjs";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** The parts of a panel. `getFrame` is asked late, since the editor starts after this is called. */
export function panelPage(getFrame: () => FrameLocator) {
  const composer = () => getFrame().locator(".composer textarea");
  const sees = (text: string | RegExp, where: Locator = getFrame().locator("body")) =>
    expect.poll(() => where.innerText()).toMatch(text);
  const button = (name: string | RegExp) => getFrame().getByRole("button", { name, exact: true });
  return {
    button,
    composer,
    sees,
    box: (name: string | RegExp) => getFrame().getByRole("textbox", { name }),
    tab: (name: string) => getFrame().getByRole("tab", { name }),
    row: (id: string) => getFrame().locator(`[data-row="${id}"]`),
    conversation: (title: string) => getFrame().locator("[data-row]", { hasText: title }),
    phaseIs: (words: string) => sees(new RegExp(`^${words}$`), getFrame().locator(".turn-status [role=status]")),
    showList: () => button(/^All conversations/).click(),

    /** `name` is the box's, which says where the text goes. */
    async send(name: string, text: string) {
      const box = getFrame().getByRole("textbox", { name });
      await box.fill(text);
      await box.press("Enter");
      await expect.poll(() => composer().inputValue()).toBe("");
    },

    /** No serious fault for axe, nothing wider than the panel, and nothing that a model wrote has become an element. */
    async expectSound() {
      const page = getFrame().locator("html");
      // The page is transparent, and axe cannot see the sidebar behind it.
      await page.evaluate((root) => root.style.setProperty("background", "var(--vscode-sideBar-background)"));
      const frame = await (await page.elementHandle()).ownerFrame();
      await frame.evaluate(`window.axe ?? (() => { ${AXE} })(), 0`);
      const { violations, passes } = await frame.evaluate("axe.run()");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
      expect(passes.map(({ id }) => id)).toContain("color-contrast");
      expect(await getFrame().locator("a, b, img:not([src^='data:'])").count()).toBe(0);
      const overflowing = await getFrame()
        .locator(".header, .tabs, .page, .footer")
        .evaluateAll((parts) =>
          parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.className),
        );
      expect(overflowing).toEqual([]);
    },
  };
}

/** A model whose replies each test queues as it goes. With none queued, the reviewer approves. */
export function replyQueue() {
  const queues = new Map<string, unknown[]>();
  return {
    queue(agent: string, ...steps: unknown[]) {
      queues.set(agent, [...(queues.get(agent) ?? []), ...steps]);
    },
    respond(request) {
      const step = queues.get(request.agent)?.shift() ?? (request.agent === "reviewer" ? approve() : undefined);
      if (!step) throw new Error(`No reply is queued for ${request.agent}, who was told: ${request.news.slice(-500)}`);
      return typeof step === "function" ? step(request) : step;
    },
  };
}
