import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { openDatabase, transaction } from "../db/database.js";
import { createNote, listNotes, updateNote } from "../db/notes.js";
import { testDatabase } from "./helpers.js";

const titles = (notes) => notes.map((note) => note.title);

test("lists pinned notes first, then the newest", (t) => {
  const db = testDatabase(t);
  createNote(db, { title: "Pinned", pinned: true });
  createNote(db, { title: "Older" });
  createNote(db, { title: "Newer" });
  assert.deepEqual(titles(listNotes(db)), ["Pinned", "Newer", "Older"]);
});

test("searches titles and bodies, and takes the text literally", (t) => {
  const db = testDatabase(t);
  createNote(db, { title: "Soup", body: "100% lentils" });
  createNote(db, { title: "Lentils to buy" });
  createNote(db, { title: "Books" });
  assert.deepEqual(titles(listNotes(db, { search: "LENTIL" })), ["Lentils to buy", "Soup"]);
  assert.deepEqual(titles(listNotes(db, { search: "%" })), ["Soup"]);
});

test("an update keeps the fields that it does not name", (t) => {
  const db = testDatabase(t);
  const { id } = createNote(db, { title: "Soup", body: "Lentils" });
  const { title, body, pinned } = updateNote(db, id, { pinned: true });
  assert.deepEqual({ title, body, pinned }, { title: "Soup", body: "Lentils", pinned: true });
});

test("a transaction that throws changes nothing", (t) => {
  const db = testDatabase(t);
  const addTwo = () => [createNote(db, { title: "Soup" }), createNote(db, { title: null })];
  assert.throws(() => transaction(db, addTwo), /NOT NULL/);
  assert.deepEqual(listNotes(db), []);
});

test("opening a database again keeps its notes", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "notes-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const first = openDatabase(join(folder, "notes.db"));
  createNote(first, { title: "Soup" });
  first.close();

  const second = openDatabase(join(folder, "notes.db"));
  assert.deepEqual(titles(listNotes(second)), ["Soup"]);
  second.close();
});
