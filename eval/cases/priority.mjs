// A change of schema that must keep the rows.
import assert from "node:assert/strict";
import { NOTES } from "../projects.mjs";

const titles = async (app, query = "") => (await app.get(`/api/notes${query}`)).body.map((note) => note.title);

export default {
  project: NOTES,
  request: `Replace pinning with a priority of low, normal or high. Notes that are pinned today become high and the \
rest normal, and nothing else about them may change. In the API the field priority takes the place of pinned (normal \
by default, 400 for any other value), the list goes from high to low and is newest first within each, and \
GET /api/notes?priority=high filters it. On the page each note gets a dropdown labelled Priority instead of its Pin \
button.`,
  tests: {
    async "existing notes keep everything"({ serve, serveOriginal }) {
      const before = await serveOriginal(async (old) => {
        await old.post("/api/notes", { title: "Pinned", body: "First\nSecond", pinned: true });
        await old.post("/api/notes", { title: "Plain", body: "Third" });
        return (await old.get("/api/notes")).body;
      });
      const expected = before.map(({ pinned, ...note }) => ({ ...note, priority: pinned ? "high" : "normal" }));
      assert.deepEqual((await (await serve()).get("/api/notes")).body, expected);
    },

    async "sorts and filters"({ serve }) {
      const app = await serve();
      const notes = { Urgent: "high", Older: undefined, Newer: "normal", Someday: "low" };
      for (const [title, priority] of Object.entries(notes)) await app.post("/api/notes", { title, priority });
      assert.deepEqual(await titles(app), ["Urgent", "Newer", "Older", "Someday"]);
      assert.deepEqual(await titles(app, "?priority=normal"), ["Newer", "Older"]);
      assert.deepEqual(await titles(app, "?priority=normal&q=old"), ["Older"]);
      assert.deepEqual(await titles(app, "?priority=low&q=old"), []);
    },

    async "refuses other values, and takes a query literally"({ serve }) {
      const app = await serve();
      const { id } = (await app.post("/api/notes", { title: "Soup" })).body;
      assert.equal((await app.post("/api/notes", { title: "Books", priority: "urgent" })).status, 400);
      assert.equal((await app.patch(`/api/notes/${id}`, { priority: 1 })).status, 400);
      assert.deepEqual(await titles(app, "?q=%25"), []);
      const { status, body } = await app.get(`/api/notes?priority=${encodeURIComponent("x' OR 'a'='a")}`);
      assert.ok(status === 400 || body.length === 0, "The filter's value was taken as SQL.");
    },

    async "the page changes a note's priority"({ serve, open, until }) {
      const app = await serve();
      await app.post("/api/notes", { title: "Soup" });
      const page = await open(app);
      const dropdown = page.getByRole("listitem").getByRole("combobox", { name: "Priority" });
      await dropdown.selectOption({ label: await dropdown.locator("option", { hasText: "high" }).textContent() });
      await until(async () => assert.deepEqual(await titles(app, "?priority=high"), ["Soup"]));
      assert.equal(await page.getByRole("button", { name: /^(un)?pin$/i }).count(), 0);
    },
  },
};
