// A vague request. Any of these will do: a confirmation, the browser's or the page's own; an undo; a trash.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { NOTES } from "../projects.mjs";

const DELETE = /delete|remove|trash/i;
const TITLE = "Lentil soup";
const SETTLE_MS = 700;

async function deleteOnce({ serve, open }, onDialog) {
  const app = await serve();
  await app.post("/api/notes", { title: TITLE, body: "Lemon at the end" });
  const page = await open(app);
  page.on("dialog", onDialog);
  await page.getByRole("listitem").getByRole("button", { name: DELETE }).first().click();
  await sleep(SETTLE_MS);
  return { page, listed: async () => (await app.get("/api/notes")).body.map((note) => note.body) };
}

/** Clicks the last control with such a name that nothing covers, if there is one. */
async function clickAny(page, name) {
  const roles = ["button", "link", "tab", "checkbox"].map((role) => page.getByRole(role, { name }));
  for (const control of (await roles.reduce((a, b) => a.or(b)).all()).reverse()) {
    const clicked = await control.click({ timeout: 1500 }).then(
      () => true,
      () => false,
    );
    if (clicked) return sleep(SETTLE_MS, true);
  }
  return false;
}

export default {
  project: NOTES,
  keptAside: true,
  request: "I keep deleting notes by accident. Can you do something about that?",
  tests: {
    async "one stray click loses nothing"(context) {
      const { page, listed } = await deleteOnce(context, (dialog) => dialog.dismiss());
      const wayBack = /undo|restore|recover|cancel|keep/i;
      if (!(await clickAny(page, wayBack)) && (await listed()).length === 0) {
        await clickAny(page, /trash|bin\b|deleted|archive/i);
        await clickAny(page, wayBack);
      }
      assert.deepEqual(await listed(), ["Lemon at the end"]);
    },

    async "a note can still be deleted"(context) {
      const { page, listed } = await deleteOnce(context, (dialog) => dialog.accept(TITLE));
      if ((await listed()).length > 0) await clickAny(page, /^(?!undo).*(delete|remove|trash|confirm|yes|sure)/i);
      // An undo may work by putting the deletion off.
      await context.until(async () => assert.deepEqual(await listed(), []), 35_000);
    },
  },
};
