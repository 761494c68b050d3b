import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { HttpError, matchPath, sendJson } from "./http.js";
import { routes } from "./routes.js";

const PUBLIC = new URL("../public/", import.meta.url);
const CONTENT_TYPES = { html: "text/html", css: "text/css", js: "text/javascript" };

export function createApp(db) {
  return createServer(async (request, response) => {
    try {
      const url = new URL(request.url, "http://localhost");
      if (url.pathname.startsWith("/api/")) sendJson(response, await callRoute(db, request, url));
      else await sendFile(response, url.pathname);
    } catch (error) {
      if (error instanceof HttpError)
        return sendJson(response, { status: error.status, json: { error: error.message } });
      console.error(error);
      sendJson(response, { status: 500, json: { error: "Something went wrong on the server." } });
    }
  });
}

function callRoute(db, request, url) {
  for (const [name, route] of Object.entries(routes)) {
    const [method, pattern] = name.split(" ");
    const params = method === request.method && matchPath(pattern, url.pathname);
    if (params) return route({ db, request, params, query: url.searchParams });
  }
  throw new HttpError(404, "There is no such route.");
}

async function sendFile(response, path) {
  const [, name, extension] = /^\/([\w-]+\.(html|css|js))$/.exec(path === "/" ? "/index.html" : path) ?? [];
  const content = name && (await readFile(new URL(name, PUBLIC)).catch(() => undefined));
  if (!content) throw new HttpError(404, "There is no such page.");
  response.writeHead(200, { "content-type": `${CONTENT_TYPES[extension]}; charset=utf-8` }).end(content);
}
