import assert from "node:assert/strict";
import { test } from "node:test";
import { testServer } from "./helpers.js";

test("creates, changes and deletes a note", async (t) => {
  const call = await testServer(t);
  const created = await call("POST", "/api/notes", { title: " Soup ", body: "Lentils" });
  assert.equal(created.status, 201);
  assert.equal(created.body.title, "Soup");

  const path = `/api/notes/${created.body.id}`;
  await call("PATCH", path, { pinned: true });
  assert.equal((await call("GET", path)).body.pinned, true);

  assert.equal((await call("DELETE", path)).status, 204);
  assert.deepEqual((await call("GET", "/api/notes")).body, []);
});

test("searches notes", async (t) => {
  const call = await testServer(t);
  const soup = await call("POST", "/api/notes", { title: "Soup" });
  await call("POST", "/api/notes", { title: "Books" });
  assert.deepEqual((await call("GET", "/api/notes?q=sou")).body, [soup.body]);
});

test("refuses a bad note and says why", async (t) => {
  const call = await testServer(t);
  const faults = [
    [{}, /needs a title/],
    [{ title: "  " }, /needs a title/],
    [{ title: "x".repeat(121) }, /at most 120/],
    [{ title: "Soup", body: 1 }, /must be text/],
    [{ title: "Soup", pinned: "yes" }, /true or false/],
    [["Soup"], /JSON object/],
  ];
  for (const [note, message] of faults) {
    const { status, body } = await call("POST", "/api/notes", note);
    assert.equal(status, 400);
    assert.match(body.error, message);
  }
});

test("answers 404 for a note that is not there", async (t) => {
  const call = await testServer(t);
  assert.equal((await call("GET", "/api/notes/1")).status, 404);
  assert.equal((await call("PATCH", "/api/notes/1", {})).status, 404);
  assert.equal((await call("DELETE", "/api/notes/1")).status, 404);
});

test("serves the page, and nothing outside public/", async (t) => {
  const call = await testServer(t);
  assert.match((await call("GET", "/")).body, /<title>Notes<\/title>/);
  assert.equal((await call("GET", "/..%2Fserver%2Fapp.js")).status, 404);
});
