// A new project, from nothing.
import assert from "node:assert/strict";

const TARGET = "https://example.com/a/long/path?with=query";

export default {
  project: { server: "server.js", dataVariable: "LINKS_FILE" },
  request: `Build a link shortener in plain Node with no dependencies, started with "node server.js" on the port in \
PORT. POST /api/links with { url } answers 201 with { code }, or 400 unless it is an http or https address. GET /CODE \
redirects there, or answers 404. Keep the links in the JSON file that LINKS_FILE names, so that they survive a \
restart. The home page has a field labelled URL and a "Shorten" button, and shows the short link.`,
  tests: {
    async "redirects, also after a restart"({ serve }) {
      const first = await serve();
      const { status, body } = await first.post("/api/links", { url: TARGET });
      assert.equal(status, 201);
      assert.notEqual((await first.post("/api/links", { url: "http://example.org/" })).body.code, body.code);
      await first.stop();
      const redirect = await (await serve()).get(`/${body.code}`);
      assert.match(String(redirect.status), /^30[12378]$/);
      assert.equal(redirect.headers.get("location"), TARGET);
    },

    async "refuses what is no web address, and knows no other code"({ serve }) {
      const app = await serve();
      for (const url of ["javascript:void(0)", "not a link", 7, undefined]) {
        assert.equal((await app.post("/api/links", { url })).status, 400);
      }
      for (const code of ["missing", "constructor"]) assert.equal((await app.get(`/${code}`)).status, 404);
    },

    async "the page shows a short link that works"({ serve, open }) {
      const app = await serve();
      const page = await open(app);
      await page.field("URL").fill(TARGET);
      await page.button("Shorten").click();
      const link = new RegExp(`:${new URL(app.address).port}(/[\\w-]+)`);
      const [, path] = link.exec(await page.text(link).innerText());
      assert.equal((await app.get(path)).headers.get("location"), TARGET);
    },
  },
};
