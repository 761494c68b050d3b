import { once } from "node:events";
import { openDatabase } from "../db/database.js";
import { createApp } from "../server/app.js";

/** An empty database that lasts for the test `t`. */
export function testDatabase(t) {
  const db = openDatabase();
  t.after(() => db.close());
  return db;
}

/** Serves the app for the test `t`. Gives `call(method, path, json?)`, which resolves to `{ status, body }`. */
export async function testServer(t) {
  const server = createApp(testDatabase(t)).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());

  return async (method, path, json) => {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, {
      method,
      body: JSON.stringify(json),
    });
    const isJson = response.headers.get("content-type") === "application/json";
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  };
}
