// Starts a project's server and talks to it, as the hidden tests do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { findFreePort } from "../scripts/free-port.mjs";

const PATIENCE_MS = 8000;

/** Code that a model wrote runs with none of the user's variables. */
export const bareEnvironment = { PATH: process.env.PATH, SYSTEMROOT: process.env.SYSTEMROOT };

/** Repeats `check` until it no longer throws. */
export async function until(check, ms = PATIENCE_MS) {
  const end = Date.now() + ms;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
      await sleep(40);
    }
  }
}

/** Gives a client that has no cookies, with the server's `address`, `client(cookies)` for more, and `stop()`. */
export async function startApp({ server, dataVariable }, folder, dataFile) {
  const port = await findFreePort();
  const address = `http://127.0.0.1:${port}`;
  const env = { ...bareEnvironment, PORT: port, [dataVariable]: dataFile };
  const child = spawn(process.execPath, [server], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  let errors = "";
  child.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  const closed = once(child, "close");
  const stop = async () => {
    child.kill("SIGKILL");
    await closed;
  };

  const client = (cookies) => createClient(address, new Map(cookies));
  const answers = () => child.exitCode === null && client().get("/");
  if (await until(answers).catch(() => false)) return { ...client(), address, client, stop };
  await stop();
  throw new Error(`${server} did not start: ${errors}`);
}

function createClient(address, cookies) {
  const call = (method) => async (path, json) => {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(address + path, {
      method,
      headers: { cookie, origin: address, ...(json && { "content-type": "application/json" }) },
      body: JSON.stringify(json),
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    for (const line of response.headers.getSetCookie()) cookies.set(.../^([^=]*)=([^;]*)/.exec(line).slice(1));
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  };
  return { cookies, get: call("GET"), post: call("POST"), patch: call("PATCH"), delete: call("DELETE") };
}

export async function openPage(browser, address) {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(address);
  const shown = (locator) => locator.filter({ visible: true }).first();
  return Object.assign(page, {
    field: (label) => shown(page.getByLabel(label).and(page.locator("input, textarea"))),
    button: (name) => shown(page.getByRole("button", { name })),
    text: (text) => shown(page.getByText(text)),
  });
}
