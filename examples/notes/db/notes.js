const toNote = (row) => ({ ...row, pinned: row.pinned === 1 });

/** Pinned notes first, then the newest. `search` matches part of a title or a body. */
export function listNotes(db, { search = "" } = {}) {
  const rows = db.all(
    `SELECT * FROM notes
     WHERE instr(lower(title), lower(:search)) OR instr(lower(body), lower(:search))
     ORDER BY pinned DESC, id DESC`,
    { ":search": search },
  );
  return rows.map(toNote);
}

export function getNote(db, id) {
  const row = db.get("SELECT * FROM notes WHERE id = ?", [id]);
  return row ? toNote(row) : undefined;
}

export function createNote(db, { title, body = "", pinned = false }) {
  const now = new Date().toISOString();
  const { lastInsertRowid } = db.run(
    "INSERT INTO notes (title, body, pinned, created_at, updated_at) VALUES (?, ?, ?, ?, ?)",
    [title, body, pinned, now, now],
  );
  return getNote(db, lastInsertRowid);
}

/** Changes the given fields. Gives undefined if there is no such note. */
export function updateNote(db, id, changes) {
  const note = getNote(db, id);
  if (!note) return undefined;
  const { title, body, pinned } = { ...note, ...changes };
  const now = new Date().toISOString();
  db.run("UPDATE notes SET title = ?, body = ?, pinned = ?, updated_at = ? WHERE id = ?", [
    title,
    body,
    pinned,
    now,
    id,
  ]);
  return getNote(db, id);
}

/** Gives whether there was such a note. */
export function deleteNote(db, id) {
  return db.run("DELETE FROM notes WHERE id = ?", [id]).changes > 0;
}
