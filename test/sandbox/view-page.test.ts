import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/run/limits";
import { showingOn } from "../../src/team/agents/screenshots";
import { viewPage } from "../../src/tools/view-page";
import { buildBundles } from "../support/build";
import { hostServer, machine, put } from "./support";

const assets = await buildBundles();

const PAGE = `<!doctype html><title>Notes</title><h1>Add</h1>
<form onsubmit="event.preventDefault(); list.append(Object.assign(document.createElement('li'), { textContent: note.value }))">
  <label>Note <input id="note"></label> <button>Add</button>
</form>
<ul id="list"></ul> <p onclick="confirm('Sure?') && missing()">Remove all notes</p>
<script>console.error("no theme"); fetch("/api/tags")</script>`;
const SERVER = `require("http").createServer((request, response) => {
  if (request.url !== "/") console.log("no route", request.url);
  response.writeHead(request.url === "/" ? 200 : 500, { "content-type": "text/html" }).end(require("fs").readFileSync("index.html"));
}).listen(4173)`;

async function view(input, { page = PAGE, env = {}, hosts = [], memo = undefined, board = [] } = {}) {
  const { run, cwd, temp } = machine("confined", assets, { env });
  put(join(cwd, "index.html"), page);
  put(join(cwd, "server.cjs"), SERVER);
  const events = [];
  const context = {
    copy: { temp },
    ...showingOn({ state: { board }, record: (event) => events.push(event) }),
    mayHaveServer: () => false,
    takeBackgroundNews: async () => [],
    run: async ({ command }) => {
      const result = await run(command, { hosts });
      return { ...result, remarks: result.blockedHosts.map((host) => `Blocked ${host}`) };
    },
  };
  const output = await viewPage.run(input, context, { agent: "web", memo });
  expect(fs.readdirSync(cwd).sort()).toEqual(["index.html", "server.cjs"]);
  return { ...output, events };
}

test("it starts the app, performs the steps, and shows the page with what went wrong in it", async () => {
  const { text, images, events, failed } = await view({
    start: "sleep 1; node server.cjs # it's slow",
    url: "localhost:4173",
    steps: [
      { fill: "Note", value: "Milk" },
      { click: "Add" },
      { fill: "#note", value: "Eggs" },
      { press: "Enter" },
      { click: "Remove all" },
    ],
  });
  expect(text).toMatch(/^"Notes" at http:\/\/localhost:4173\/\n/);
  for (const line of ['heading "Add"', 'textbox "Note" value="Eggs"', 'text "Milk"', "no route /api/tags"]) {
    expect(text).toContain(line);
  }
  expect(text).toMatch(/Console errors:\nno theme\nUncaught ReferenceError: missing is not defined/);
  expect(text).toContain("Failed requests:\nGET http://localhost:4173/api/tags: 500\n");
  expect(text).not.toContain("Blocked");
  expect(failed).toBe(false);
  expect(Buffer.from(images[0].data, "base64").subarray(0, 3).toString("hex")).toBe("ffd8ff");
  expect(events).toMatchObject([{ type: "board_written", key: "screenshots/web", image: images[0] }]);
});

test("a step that fails is named, and the page is still shown", async () => {
  const page = `${PAGE}<input aria-label="Find" value="a" oninput="window.list.append('Cleared')"><select aria-label="Rank"><option value="1">Low<option value="2">High</select>`;
  const steps = [{ fill: "Rank", value: "High" }, { fill: "Find", value: "" }, { click: "Save" }];
  const { text, images, failed } = await view({ url: "index.html", steps, width: 390 }, { page });
  expect(text).toMatch(/^Step 3 failed: no visible element matches "Save"\..*"Cleared".*"Rank" value="High"/s);
  expect([failed, images.length]).toEqual([true, 1]);
});

test("pressing Back returns to the page before", async () => {
  const page = '<title>List</title><a href="?page=2">Next</a><a href="?page=3">Last</a>';
  const { text } = await view(
    { url: "index.html", steps: [{ click: "Next" }, { click: "Last" }, { press: "Back" }] },
    { page },
  );
  expect(text).toMatch(/^"List" at \S+\?page=2\n/);
});

test("a field is found by its label without the marks, or by its placeholder", async () => {
  const page = `<title>New</title><h1>Title</h1><label>Subtitle <input></label>
    <label for="t">Title <span>*</span></label><input id="t"> <label>Body: <textarea placeholder="Say more..."></textarea></label>`;
  const steps = [
    { fill: "Title", value: "Milk" },
    { fill: "Say more", value: "Two pints" },
  ];
  const { text, failed } = await view({ url: "index.html", steps }, { page });
  expect(text).toMatch(/textbox "Title \*" value="Milk".*textbox "Body: ?" value="Two pints"/s);
  expect(failed).toBe(false);
});

test("a background server is viewed, and a login lasts from one look to the next", async () => {
  const { openSession, cwd, temp } = machine("confined", assets);
  const logIn = "document.cookie = 'user=ann'; localStorage.token = 'kept'; sessionStorage.tab = 'open'";
  const show = "document.write([document.cookie, localStorage.token, sessionStorage.tab].join())";
  put(join(cwd, "index.html"), `<button onclick="${logIn}">Log in</button><script>${show}</script>`);
  put(join(cwd, "server.cjs"), SERVER);
  const session = openSession();
  await session.start("node server.cjs");
  const context = {
    copy: { temp },
    postScreenshot() {},
    mayHaveServer: () => true,
    run: async ({ command }) => ({ ...(await session.run(command)), remarks: [] }),
  };
  await viewPage.run({ url: "localhost:4173", steps: [{ click: "Log in" }] }, context, {});
  expect((await viewPage.run({ url: "localhost:4173" }, context, {})).text).toContain("user=ann,kept,open");
});

test("a full board takes no screenshot, and the agent still gets it", async () => {
  const board = Array.from({ length: LIMITS.boardEntries }, (_, at) => ({ key: `notes/${at}` }));
  expect(await view({ url: "index.html" }, { board })).toMatchObject({ images: { length: 1 }, events: [] });
});

test("the page reaches only allowed hosts", async () => {
  const allowed = await hostServer();
  const other = await hostServer();
  const page = [allowed, other].map(({ host }) => `<img src="http://${host}/a.png">`).join("");
  const { text } = await view({ url: "index.html" }, { page, hosts: [allowed.host] });
  expect([allowed.requests.length, other.requests.length]).toEqual([1, 0]);
  expect(text).toContain(`Failed requests:\nGET http://${other.host}/a.png`);
});

test.each([
  [{ start: "echo no such script; exit 1", url: "http://localhost:4173" }, {}, /start command failed.*no such script/s],
  [{ url: "index.html" }, { CHROME_PATH: "/no/browser" }, /^No Chromium, Chrome or Edge was found/],
  [{ url: "index.html" }, { CHROME_PATH: "false" }, /^The browser \(.*false\) could not start/],
])("with no page to show it says why: %#", async (input, env, message) => {
  expect(await view(input, { env })).toEqual({ text: expect.stringMatching(message), failed: true, events: [] });
});

test.each([
  [{ url: "http://localhost:3000" }, /Give the command that starts the app/],
  [{ url: "index.html", steps: [{ fill: "Note" }] }, /a step is \{click\}, \{fill, value\} or \{press\}/],
])("a call that cannot work is refused before anything runs: %#", async (input, message) => {
  await expect(view(input)).rejects.toThrow(message);
});

test("a start command that a crash cut off is not run again", async () => {
  await expect(view({ start: "touch seeded", url: "index.html" }, { memo: "started" })).rejects.toThrow(/cut off/);
});

test("the tool costs a request little", () => {
  expect(JSON.stringify(viewPage.spec()).length).toBeLessThan(700);
});
