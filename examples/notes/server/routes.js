import { createNote, deleteNote, getNote, listNotes, updateNote } from "../db/notes.js";
import { HttpError, readJson } from "./http.js";

const MAX_TITLE_LENGTH = 120;

/** Each route gets `{ db, request, params, query }` and gives `{ status?, json? }`. */
export const routes = {
  "GET /api/notes": ({ db, query }) => ({ json: listNotes(db, { search: query.get("q") ?? "" }) }),

  "POST /api/notes": async ({ db, request }) => {
    const fields = noteFields({ title: "", ...(await readJson(request)) });
    return { status: 201, json: createNote(db, fields) };
  },

  "GET /api/notes/:id": ({ db, params }) => ({ json: found(getNote(db, params.id)) }),

  "PATCH /api/notes/:id": async ({ db, request, params }) => {
    const fields = noteFields(await readJson(request));
    return { json: found(updateNote(db, params.id, fields)) };
  },

  "DELETE /api/notes/:id": ({ db, params }) => {
    found(deleteNote(db, params.id));
    return { status: 204 };
  },
};

function found(note) {
  if (!note) throw new HttpError(404, "There is no such note.");
  return note;
}

/** Checks the fields that are present, and drops any that a note does not have. */
function noteFields({ title, body, pinned }) {
  const fields = {};
  if (title !== undefined) {
    if (typeof title !== "string" || title.trim() === "") throw new HttpError(400, "A note needs a title.");
    fields.title = title.trim();
    if (fields.title.length > MAX_TITLE_LENGTH) {
      throw new HttpError(400, `A title has at most ${MAX_TITLE_LENGTH} characters.`);
    }
  }
  if (body !== undefined) {
    if (typeof body !== "string") throw new HttpError(400, "A note's body must be text.");
    fields.body = body;
  }
  if (pinned !== undefined) {
    if (typeof pinned !== "boolean") throw new HttpError(400, "Pinned must be true or false.");
    fields.pinned = pinned;
  }
  return fields;
}
