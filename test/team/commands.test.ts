import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { resultOf } from "../../src/run/views/result";
import { builds, eventsOf, gave, ONE_TASK, part, project, proposed, refused } from "../support/project";
import { all, call, finish, gate, plan, shell, task, write } from "../support/script.mjs";

const waitFor = (id) => call("wait_for", { task: id });

test("verify's third refusal fails the attempt, and the next is fresh, on another model, with the reason", async () => {
  const shop = await project({
    planner: [plan([part("api", { verify: "echo WANTS-$((1+1)); test -f api/index.js && test ! -f api/wrong" })])],
    api: [all(write("api/wrong", ""), finish()), finish(), finish(), ...builds("api")],
  });
  const run = await shop.run();
  const [first, second, third, fresh] = shop.fake.from("api");
  expect([...second.results, ...third.results]).toEqual([gave(), refused(/WANTS-2/), refused(/WANTS-2/)]);
  expect(eventsOf(run, "task_failed")).toMatchObject([{ stop: { name: "verify_failed" } }]);
  expect(fresh).toMatchObject({ results: [], prompt: expect.stringContaining("WANTS-2") });
  expect(fresh.model).not.toBe(first.model);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/index.js"]]);
});

test("setup runs again, so a later task and the checks see the ignored file that an earlier one caused", async () => {
  const looked = gate();
  const setup = { setup: "cat schema/* > client.gen", setup_inputs: ["schema/**"] };
  const shop = await project(
    {
      planner: [plan([part("schema"), part("web")], { ...setup, checks: ["grep tags client.gen"] })],
      schema: [looked.hold(all(write("schema/tags", "tags\n"), finish()))],
      web: [shell("cat client.gen"), looked.opens(all(waitFor("schema"), shell("cat client.gen"))), ...builds("web")],
    },
    { ".gitignore": "*.gen\n", "schema/notes": "notes\n" },
  );
  const run = await shop.run();
  expect(shop.results("web").slice(0, 3)).toEqual([gave(/^notes\n\[/), gave(), gave(/^notes\ntags\n/)]);
  expect(resultOf(run.state, await run.files())).toMatchObject({
    verified: true,
    files: ["schema/tags", "web/index.js"],
  });
});

test("a role has only its own tools and model, and nobody writes a protected path", async () => {
  const guarded = ["vendor/lib.js", ".crewboard/config.json", ".git/config", ".env", "tags.txt"];
  const tasks = [task("look", "researcher", []), task("api", "backend", ["**"])];
  const shop = await project(
    {
      planner: [write(".env", ""), plan(tasks, { contracts: [{ key: "tags", value: "v1", path: "tags.txt" }] })],
      look: [write("x", ""), finish()],
      api: [
        all(...guarded.map((path) => write(path, "mine")), call("request_scope", { paths: ["vendor/**"], reason: "" })),
        all(shell("echo mine > vendor/lib.js; echo mine > tags.txt"), write("a.js", ""), finish()),
        finish(),
      ],
    },
    { ".crewboard/config.json": '{ "protected": ["vendor"] }', "vendor/lib.js": "theirs" },
  );
  const models = { strong: { model: "big" }, researcher: { model: "small", max_output_tokens: 777 } };
  const run = await shop.run({ model: "usual", models });
  expect(shop.fake.requests.map(({ agent, model }) => `${agent} ${model}`)).toEqual(
    expect.arrayContaining(["planner big", "look small", "api usual", "reviewer big"]),
  );
  expect(shop.fake.from("look")[0].body.max_tokens).toBe(777);
  for (const agent of ["look", "reviewer"]) expect(shop.fake.from(agent)[0].tools).not.toContain("write_file");
  expect([...shop.results("planner"), ...shop.results("look")]).toEqual([refused(/secret/), refused(/no tool/)]);
  expect(shop.fake.from("api")[1].results).toEqual(Array(6).fill(refused(/./)));
  expect(shop.results("api").at(-1)).toEqual(refused(/tags.txt, vendor\/lib.js/));
  expect([await run.files(), await proposed(run, "tags.txt")]).toEqual([["a.js", "tags.txt"], "v1"]);
});

test("a command that puts a folder in the place of a contract's file does not bring the run down", async () => {
  const shop = await project({
    planner: [plan([part("api")], { contracts: [{ key: "tags", value: "v1", path: "tags.txt" }] })],
    api: [
      all(shell("rm tags.txt; mkdir tags.txt"), call("board_write", { key: "tags", value: "v2", expected_version: 1 })),
      ...builds("api"),
    ],
  });
  const run = await shop.run({ sandbox: false });
  expect([run.state.status, await proposed(run, "tags.txt")]).toEqual(["ready", "v2"]);
});

test("a task is shown the files that the plan names, and its work is captured though it commits and stashes", async () => {
  const git = "git -c user.name=A -c user.email=a@example.com";
  const shop = await project(
    {
      planner: [plan([part("api", { reads: ["notes.md", "gone.md", ".env"] })])],
      api: [all(shell(`echo 1 > api/a; ${git} commit -qam One; echo 2 > api/b; ${git} stash -u; ls api`), finish())],
    },
    { "notes.md": "THE-NOTES\n", ".env": "KEY=THE-SECRET\n", "api/a": "0\n" },
  );
  const run = await shop.run();
  expect(shop.fake.from("api")[0].prompt.match(/THE-[A-Z]+/g)).toEqual(["THE-NOTES"]);
  expect(eventsOf(run, "call_finished")[1].result).toMatchObject(gave(/\na\n\[Exit code 0/));
  expect([await proposed(run, "api/a"), await proposed(run, "api/b")]).toEqual(["1\n", "2\n"]);
});

test("a command cannot read the project's history in a repository around the folder", async () => {
  const show = () => shell(`git -C ${shop.root} show :shop/.env`);
  const shop = await project({ ...ONE_TASK, api: [show, ...builds("api")] }, { ".env": "NOTE=marker\n" });
  execFileSync("sh", ["-c", "git init -q && git add shop"], { cwd: shop.root, env: shop.env });
  await shop.run();
  expect(shop.results("api")[0]).toEqual(gave(/fatal/));
});
