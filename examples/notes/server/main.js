import { existsSync } from "node:fs";
import { openDatabase } from "../db/database.js";
import { addSamples } from "../db/samples.js";
import { createApp } from "./app.js";

const { NOTES_DB = "notes.db", PORT = 3000 } = process.env;

const isNew = !existsSync(NOTES_DB);
const db = openDatabase(NOTES_DB);
if (isNew) addSamples(db);

const server = createApp(db).listen(PORT, "127.0.0.1", () => {
  console.log(`Notes is at http://127.0.0.1:${server.address().port}`);
});
