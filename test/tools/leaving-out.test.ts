import { expect, test } from "vitest";
import { builds, gave, ONE_TASK, project, refused } from "../support/project";
import { all, call, finish, read, shell, write } from "../support/script.mjs";

test("a file that an agent wrote and no commit carries is named to the reviewer and the user", async () => {
  const token = "//registry.example.com/:_authToken=YOUR_TOKEN\n";
  const writes = [
    write("api/a.js", "a"),
    write("api/lib/b.js", "b"),
    write("api/.npmrc", token),
    write("api/rc", token),
  ];
  const shop = await project(
    {
      ...ONE_TASK,
      api: [all(...writes, call("move_file", { from: "api/rc", to: "api/.npmrc" })), finish()],
      integrator: [all(write("lib/c.js", "c"), write("done", "")), finish()],
    },
    { ".gitignore": "lib/\n" },
  );
  const run = await shop.run({ checks: ["test -f done"] });
  expect(shop.results("api")).toEqual([
    gave(),
    gave(),
    refused(/Name a variable/),
    gave(),
    gave(),
    refused(/b\.js \(ignored by git/),
  ]);
  for (const note of [/of api: api\/\.npmrc \(.*secret.*; api\/lib\/b\.js \(ignored/, /of integrator: lib\/c\.js/]) {
    expect(run.state.notices.join("\n")).toMatch(note);
    expect(shop.fake.from("reviewer")[0].prompt).toMatch(note);
  }
});

test("what a command made and no commit carries is named to the agent once, and to the user", async () => {
  const script = `mkdir api; git checkout -qb side; echo 1 > api/side.js; git add -A; git commit -qm side
    git checkout -q -; mkdir -p api; echo 2 | tee api/a.js api/.env.d.ts stray.js`;
  const shop = await project({ ...ONE_TASK, api: [shell(script), finish()] });
  const run = await shop.run();
  expect(shop.results("api")).toEqual([gave(), refused(/stray\.js.*\.env\.d\.ts.*side\.js/s)]);
  expect(run.state.notices).toContain(
    "Left out of the work of api: api/.env.d.ts (counts as a secret file); api/side.js (only in a commit on side); stray.js (outside its scope).",
  );
});

test("a shared secret that a command wrote to a file is masked in reads and searches", async () => {
  const peeks = [shell("cat .env > out.log"), read("out.log"), call("search", { pattern: "=", path: "out.log" })];
  const shop = await project(
    { ...ONE_TASK, api: [all(...peeks, read("compose.yml")), ...builds("api")] },
    { ".env": "PASSWORD=hunter2-0123\n", ".gitignore": "*.log\n", "compose.yml": "password: hunter2-0123\n" },
  );
  await shop.run({ share_secrets: [".env"] });
  const masked = gave(/password(=|: )\[secret:\w+\]\n/i);
  expect(shop.results("api").slice(1, 4)).toEqual([masked, masked, masked]);
});
