import { expect, test } from "vitest";
import { gave, part, project, refused } from "../support/project";
import { all, call, finish, plan, read, write } from "../support/script.mjs";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNgYGD4DwABBAEAHnOcQAAAAABJRU5ErkJggg==",
  "base64",
);
const plot = { data: { "image/png": "A".repeat(60_000) } };
const FILES = {
  ".gitignore": "*.log\n",
  "server.log": "NAMED-LOG\n",
  "other.log": "OTHER-LOG\n",
  "CLAUDE.md": "Follow @docs/style.md, and not `@docs/code.md`.\n",
  "docs/style.md": "IMPORTED-RULE @../CLAUDE.md\n",
  "docs/code.md": "QUOTED-RULE\n",
  "mock.png": PNG,
  "plots.ipynb": JSON.stringify({ cells: [{ cell_type: "code", source: ["a = 1\n", "draw(a)"], outputs: [plot] }] }),
  "Shot 9.41\u202fAM.txt": "",
  "api/Button.js": "one\n",
};

test("tools take files and inputs in the forms that they really come in", async () => {
  const calls = [
    [read("mock.png"), gave(/1×1/)],
    [read("plots.ipynb"), gave(/a = 1\n.*draw\(a\)\n.*\[image\/png\]$/)],
    [read("server.log"), gave(/NAMED-LOG/)],
    [read("other.log"), refused(/ignored by git/)],
    [call("search", { pattern: "OTHER-LOG" }), gave(/No matches.*ignores/)],
    [call("search", { pattern: "OTHER-LOG", path: "." }), gave(/No matches.*ignores/)],
    [read("Shot 9.41 AM.txt"), refused(/9\.41\\u202fAM/)],
    [
      call("edit_file", { path: "api/Button.js", edits: '[{"old_text":"one","new_text":"two","replace_all":"true"}]' }),
      gave(),
    ],
    [call("move_file", { from: "api/Button.js", to: "api/button.js" }), gave()],
    [call("read_file", { path: "api/button.js", offset: "1" }), gave(/two/)],
  ];
  const shop = await project(
    { planner: [plan([part("api")])], api: [all(...calls.map(([step]) => step)), finish()] },
    FILES,
  );
  const run = await shop.run({}, { request: "See server.log." });
  const [first, second] = shop.fake.from("api");
  expect(second.results).toMatchObject(calls.map(([, result]) => result));
  expect(JSON.stringify(second.body)).toContain(PNG.toString("base64"));
  expect(first.prompt).toContain("IMPORTED-RULE");
  expect(first.prompt).not.toContain("QUOTED-RULE");
  expect(await run.files()).toEqual(["api/Button.js", "api/button.js"]);
});

test.runIf(process.platform === "linux")(
  "a change of case that would hit another file leaves both as they were",
  async () => {
    const moving = call("move_file", { from: "api/Card.js", to: "api/card.js" });
    const shop = await project(
      { planner: [moving, all(write("api/a.js", ""), finish())] },
      { "api/Card.js": "one\n", "api/card.js": "two\n" },
    );
    const run = await shop.run();
    expect(shop.results("planner")[0]).toEqual(refused(/exists/));
    expect(await run.files()).toEqual(["api/a.js"]);
  },
);
