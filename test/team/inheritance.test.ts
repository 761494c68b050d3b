// What a worker knows of the planner's conversation.
import { expect, test } from "vitest";
import { builds, part, project, refused } from "../support/project";
import { all, answer, approve, finding, finish, plan, read, refuse, reject, shell, write } from "../support/script.mjs";

const FILES = { "api/routes.js": "THE-ROUTES\n", "web/page.js": "THE-PAGE\n", "hub.js": "OLD-HUB\n" };
const ONE_MODEL = { model: "claude-opus-5-6" };
const count = (text, part) => text.split(part).length - 1;

test("on another model, workers share what the planner read, and get only the files that it lacks", async () => {
  const tasks = [part("api", { reads: ["api/routes.js", "hub.js"] }), part("web", { owns: ["web/**", "web/page.js"] })];
  const shop = await project(
    {
      planner: [all(read("api/routes.js"), read("hub.js")), all(write("hub.js", "NEW-HUB\n"), plan(tasks))],
      api: builds("api"),
      web: builds("web"),
    },
    FILES,
  );
  await shop.run();
  const [api, web] = ["api", "web"].map((id) => shop.fake.from(id)[0]);
  expect(api.system).toBe(web.system);
  expect(api.system).toContain("THE-ROUTES");
  expect([count(api.prompt, "THE-ROUTES"), count(api.prompt, "NEW-HUB"), count(web.prompt, "THE-PAGE")]).toEqual([
    1, 1, 1,
  ]);
  expect(web.prompt).toMatch(/changed since the planner read them\nhub\.js/);
  expect(shop.fake.from("planner")[0].tools).not.toContain("take_drafts");
});

test("a file that the planner printed with a command is not given again", async () => {
  const shop = await project(
    { planner: [shell("cat web/page.js"), plan([part("web", { reads: ["web/page.js"] })])], web: builds("web") },
    FILES,
  );
  await shop.run();
  expect(count(shop.fake.from("web")[0].prompt, "THE-PAGE")).toBe(1);
});

test("on the planner's model, workers go on from its conversation and its cache, with a worker's rights", async () => {
  const shop = await project(
    {
      planner: [read("long.txt"), plan([part("api"), part("web")])],
      api: [all(answer("No."), write("web/x", "")), ...builds("api"), write("api/index.js", "mended"), finish()],
      web: builds("web"),
      reviewer: [reject(finding("api/index.js", "Mend it.")), approve()],
    },
    { "long.txt": "A line that the planner reads.\n".repeat(1000) },
  );
  const run = await shop.run(ONE_MODEL);
  const planner = shop.fake.from("planner").at(-1);
  const forks = ["api", "web"].map((id) => shop.fake.from(id)[0]);
  for (const { body, usage, role } of forks) {
    expect([body.system, body.tools, role]).toEqual([planner.body.system, planner.body.tools, "backend"]);
    expect(usage.cache_read_input_tokens).toBeGreaterThan(8_000);
    expect(usage.cache_creation_input_tokens).toBeLessThan(2_000);
  }
  expect(shop.fake.from("api")[1].results).toEqual([refused(/no tool "submit_answer"/), refused(/outside your scope/)]);
  expect(shop.fake.from("api").at(-1).prompt).toContain("A line that the planner reads.");
  expect(shop.fake.from("reviewer")[0].prompt).not.toContain("A line that the planner reads.");
  expect(run.state.status).toBe("ready");
});

test("a second attempt, and a role with fewer tools, start a conversation of their own", async () => {
  const look = { ...part("look"), role: "researcher", owns: [] };
  const shop = await project(
    { planner: [read("hub.js"), plan([part("api"), look])], api: [refuse(), ...builds("api")], look: [finish()] },
    FILES,
  );
  await shop.run(ONE_MODEL);
  const firstRequests = [...shop.fake.from("api").slice(0, 2), shop.fake.from("look")[0]];
  expect(firstRequests.map(({ tools }) => tools.includes("submit_plan"))).toEqual([true, false, false]);
  for (const { prompt } of firstRequests) expect(prompt).toContain("OLD-HUB");
});

test("in a follow-up, a worker is not given a file as the planner read it before the last turn changed it", async () => {
  const tasks = [part("api", { reads: ["api/routes.js"] })];
  const shop = await project(
    {
      planner: [read("api/routes.js"), plan(tasks), plan(tasks)],
      api: [all(write("api/routes.js", "NEW-ROUTES\n"), finish()), ...builds("api")],
    },
    FILES,
  );
  await shop.run({}, { request: "And more", after: (await shop.run()).id });
  const { prompt } = shop.fake.from("api")[1];
  expect([count(prompt, "THE-ROUTES"), count(prompt, "NEW-ROUTES")]).toEqual([0, 1]);
});
