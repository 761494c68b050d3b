const assert = require("node:assert/strict");
const { once } = require("node:events");
const { test } = require("node:test");
const { createServer } = require("../src/server");
const { Store } = require("../src/store");

async function start(t) {
  const server = createServer(new Store(":memory:")).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return async (method, path, body) => {
    const url = `http://127.0.0.1:${server.address().port}/api${path}`;
    const response = await fetch(url, { method, body: JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  };
}

test("adds up what a customer has paid", async (t) => {
  const api = await start(t);
  const { id } = (await api("POST", "/customers", { name: "Corner Cafe" })).body;
  await api("POST", `/customers/${id}/payments`, { amount_cents: 250 });
  await api("POST", `/customers/${id}/payments`, { amount_cents: 100 });
  assert.equal((await api("GET", "/customers")).body[0].total_cents, 350);
});

test("refuses bad input", async (t) => {
  const api = await start(t);
  assert.equal((await api("POST", "/customers", { name: " " })).status, 400);
  assert.equal((await api("POST", "/customers/9/payments", { amount_cents: 1 })).status, 404);
});
