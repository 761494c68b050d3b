// A one-line request, which should get one task.
import assert from "node:assert/strict";
import { NOTES } from "../projects.mjs";

export default {
  project: NOTES,
  request: "Allow note titles of up to 200 characters",
  tests: {
    async "the API takes 200 characters and no more"({ serve }) {
      const app = await serve();
      assert.equal((await app.post("/api/notes", { title: "x".repeat(200) })).status, 201);
      assert.equal((await app.post("/api/notes", { title: "x".repeat(201) })).status, 400);
    },

    async "so does the form"({ serve, open }) {
      const page = await open(await serve());
      await page.field("Title").fill("x".repeat(200));
      await page.button("Add note").click();
      await page.text("x".repeat(200)).waitFor();
    },
  },
};
