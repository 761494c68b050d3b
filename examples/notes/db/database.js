import { readdirSync, readFileSync } from "node:fs";
import sqlite from "node-sqlite3-wasm";

const MIGRATIONS = new URL("migrations/", import.meta.url);

/** Opens a database file, or one in memory, and brings its schema up to date. */
export function openDatabase(path = ":memory:") {
  const db = new sqlite.Database(path);
  db.exec("PRAGMA foreign_keys = ON");
  migrate(db);
  return db;
}

/** Runs `work`, and takes back all its changes if it throws. */
export function transaction(db, work) {
  db.exec("BEGIN");
  try {
    const result = work();
    db.exec("COMMIT");
    return result;
  } catch (error) {
    db.exec("ROLLBACK");
    throw error;
  }
}

/** SQLite's `user_version` holds the number of the last migration that was applied. */
function migrate(db) {
  const { user_version: applied } = db.get("PRAGMA user_version");
  for (const file of readdirSync(MIGRATIONS).sort()) {
    const version = Number.parseInt(file, 10);
    if (!file.endsWith(".sql") || version <= applied) continue;
    transaction(db, () => {
      db.exec(readFileSync(new URL(file, MIGRATIONS), "utf8"));
      db.exec(`PRAGMA user_version = ${version}`);
    });
  }
}
