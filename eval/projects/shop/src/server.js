const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { json } = require("node:stream/consumers");
const terminal = require("./terminal");

const FILES = { "/": ["index.html", "text/html"], "/page.js": ["page.js", "text/javascript"] };

const refuse = (status, error) => [status, { error }];

/** Each row is a method, a path, and a function that gives `[status, json]`. */
const routesOf = (store) => [
  ["GET", /^\/api\/customers$/, () => [200, store.customers()]],
  [
    "POST",
    /^\/api\/customers$/,
    ({ body }) => {
      if (typeof body.name !== "string" || !body.name.trim()) return refuse(400, "A customer needs a name.");
      return [201, store.addCustomer({ name: body.name.trim() })];
    },
  ],
  [
    "POST",
    /^\/api\/customers\/(\d+)\/payments$/,
    ({ id, body }) => {
      if (!store.customer(id)) return refuse(404, "No such customer.");
      if (!Number.isSafeInteger(body.amount_cents) || body.amount_cents <= 0) return refuse(400, "Bad amount.");
      store.addPayment(id, terminal.charge(body.amount_cents));
      return [201, { charged: true }];
    },
  ],
];

async function answer(routes, request, url) {
  const route = routes.find(([method, pattern]) => method === request.method && pattern.test(url.pathname));
  if (!route) return refuse(404, "Not found.");
  const [, pattern, handle] = route;
  const body = (await json(request).catch(() => null)) ?? {};
  return handle({ id: pattern.exec(url.pathname)[1], query: url.searchParams, body });
}

function createServer(store) {
  const routes = routesOf(store);
  return http.createServer(async (request, response) => {
    const send = (status, type, text) =>
      response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(text);
    try {
      const url = new URL(request.url, "http://localhost");
      const [file, type] = FILES[url.pathname] ?? [];
      if (file) return send(200, type, fs.readFileSync(path.join(__dirname, "../public", file)));
      const [status, value] = await answer(routes, request, url);
      send(status, "application/json", JSON.stringify(value));
    } catch (error) {
      console.error(error);
      send(500, "application/json", JSON.stringify({ error: "Server error." }));
    }
  });
}

module.exports = { createServer };
