import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { buildBundles } from "../support/build.ts";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, answer, call, finish, plan, script, shell, task, write } from "../support/script.mjs";
import { startProtectedServer } from "../tools/protected-server.ts";
import { reviewPage } from "./review-page.ts";
import { createShop } from "./review-shop.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// One run that meets one obstacle after another, in a window that has only the key, the address and a proxy.

/** A proxy that itself answers for the one host that it knows, in a tunnel too. */
const DOCS = "docs.company.test";
const proxy = createServer(({ headers }, response) =>
  headers.host === DOCS ? response.end("The company's page") : response.writeHead(502).end(),
).on("connect", ({ url }, socket) => {
  socket.on("error", () => {});
  if (url !== `${DOCS}:80`) return socket.destroy();
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  proxy.emit("connection", socket);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

const shop = createShop();
shop.put("broken.json", "{ nope }\n");
const fake = await startFakeAnthropic(
  script({
    planner: [
      plan([task("api", "backend", ["api/**"])], { checks: ['test -n "$SHOP_URL" || exit 127'] }),
      all(call("fetch_url", { url: `http://${DOCS}/` }), shell(`curl -sS http://${DOCS}/`)),
      answer("It is up."),
    ],
    api: [all(write("api/new.js", "export {};\n"), finish())],
  }),
);
const editor = useEditorWindow({
  folder: shop.folder,
  fake,
  settings: {
    "crewboard.maxTokens": 1,
    "crewboard.allowHosts": [DOCS],
    "http.proxy": `http://127.0.0.1:${proxy.address().port}`,
  },
});
const { clickInToast, status, tab, toast } = reviewPage(editor);
const button = (name: string | RegExp) => editor.webview.getByRole("button", { name });
const press = (key: string) => editor.page.keyboard.press(key);

afterAll(async () => {
  await fake.close();
  proxy.close().closeAllConnections();
  shop.remove();
});

test("a quick fix becomes a request", async () => {
  const request = editor.webview.getByRole("textbox", { name: /^Ask a question/ });
  await editor.command("Crewboard: Show Panel");
  await request.waitFor();
  await editor.openSidebar("Explorer");
  await editor.openFile("broken.json");
  await editor.page.locator(".squiggly-error").first().waitFor();
  await editor.page.locator(".editor-instance .view-lines").getByText("nope").click();
  await press("ControlOrMeta+.");
  await editor.page.locator(".action-widget").getByText("Fix with Crewboard").waitFor();
  await press("Enter");
  await expect.poll(() => request.inputValue()).toMatch(/^Fix in @broken\.json\n- line 1: /);
  await request.press("Enter");
  await status("Plan awaits approval");
  expect(fake.from("planner")[0].prompt).toContain("{ nope }");
});

test("a check that cannot work is tried again with the variables that the user sets", async () => {
  await button("A check cannot work yet").click();
  await button("Set Test Variables").click();
  await tab("config.json").waitFor();
  await editor.page.locator('.monaco-editor.focused[data-uri$="config.json"]').waitFor();
  for (const key of ["ArrowDown", "End", "ArrowLeft"]) await press(key);
  await editor.page.keyboard.insertText('"SHOP_URL": "here"');
  await press("ControlOrMeta+S");
  await clickInToast("still uses the earlier", "Use the New One");
  await button(/^passed test -n/).waitFor();
});

test("Doctor finds nothing wrong", async () => {
  await editor.command("Crewboard: Doctor");
  await clickInToast("All is well", "Show Log");
});

test("a plan is approved after a reload, and the run goes on with a larger budget", async () => {
  await editor.reload();
  await status("Plan awaits approval");
  await editor.command("Crewboard: Approve Plan");
  await editor.webview.getByRole("tab", { name: "Chat" }).click();
  await editor.webview.getByText("Resume with a larger budget").waitFor();
  expect(fake.from("api")).toEqual([]);
  await editor.command("Crewboard: Resume");
  await editor.answer("1000000");
  await status("Review 1 change");
  expect(fake.from("planner")).toHaveLength(1);
});

test("a run from the terminal keeps its own check when the editor resumes it", async () => {
  const dist = await buildBundles();
  const other = await startFakeAnthropic(script({ solo: [all(write("other.js", "export {};\n"), finish())] }));
  const cli = (...args: string[]) =>
    promisify(execFile)(process.execPath, [resolve(dist, "cli.js"), ...args], {
      cwd: shop.folder,
      env: { ...editor.env, ...other.env },
    }).catch((failed) => failed);
  const ran = await cli("run", "From a terminal", "--solo", "--yes", "--check", "sleep 2; exit 127");
  await other.close();
  expect(ran.stdout).toContain("Check could not start");
  await editor.command("Crewboard: Open Earlier Run");
  await editor.pick("From a terminal");
  await status("Needs attention");
  await editor.command("Crewboard: Resume");
  await status("Checking");
  await status("Needs attention");
});

test("fetch_url and commands go through the editor's proxy", async () => {
  await editor.command("Crewboard: Build a Feature");
  await editor.answer("Are the docs up?");
  await editor.webview.getByText("Resume with a larger budget").waitFor();
  await editor.command("Crewboard: Resume");
  await editor.answer("1000000");
  await editor.webview.getByText("It is up.").first().waitFor();
  const page = { failed: false, text: expect.stringContaining("company's page") };
  expect(fake.from("planner").at(-1).results).toEqual([page, page]);
});

test("Sign In to MCP Server asks for an input, and opens the server's page in a browser", async () => {
  // code-server would open a page of 127.0.0.1 through a proxy of its own, without the query.
  const { url, grants } = await startProtectedServer("login.localhost");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is a placeholder of MCP's files.
  const tickets = { roles: ["planner"], url: "${input:address}" };
  shop.put(".crewboard/config.json", JSON.stringify({ mcp: { tickets } }));
  await editor.command("Crewboard: Sign In to MCP Server");
  await editor.pick("tickets");
  await editor.answer(url);
  await toast("Signed in to tickets.").waitFor();
  expect(grants).toEqual(["authorization_code"]);
});
