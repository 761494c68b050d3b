import { expect, test } from "vitest";
import { acceptAll, eventually, hunksOf, part, project, statuses } from "../support/project";
import { all, approve, edit, finding, finish, gate, plan, reject, write } from "../support/script.mjs";

test("files that no open task owns can be decided while the team works, and a later repair is offered on top", async () => {
  const building = gate();
  const repairing = gate();
  const shop = await project(
    {
      planner: [plan([part("api"), part("web")])],
      api: [
        all(write("api/a", "one\ntwo\n"), write("api/spurned", "spurned-text\n"), finish()),
        repairing.hold(all(edit("api/a", "two", "2"), finish())),
      ],
      web: [building.hold(write("web/page", "page\n")), finish()],
      reviewer: [reject(finding("api/a", "Use a digit.")), approve()],
    },
    {},
  );
  const run = await shop.create();
  const driving = run.drive();
  await building.reached;
  await eventually(() => statuses(run).api === "done");
  await run.decide({ accept: await hunksOf(run, "api/a"), reject: await hunksOf(run, "api/spurned") });
  expect(shop.files()).toEqual({ "api/a": "one\ntwo\n" });
  building.open();
  await repairing.reached;
  await expect(run.decide({ accept: await hunksOf(run, "api/spurned") })).rejects.toThrow(/task api may still change/);
  repairing.open();
  await driving;

  expect(shop.fake.from("web").map(({ prompt }) => prompt.includes("spurned-text"))).toEqual([false, true]);
  const { revision, files } = await run.proposal();
  const shown = files.map(({ path, hunks: [{ state, added }] }) => `${path} ${state} +${added}`);
  expect([revision.number, shown.sort(), await run.conflicts()]).toEqual([
    1,
    ["api/a undecided +2", "api/spurned rejected +spurned-text", "web/page undecided +page"],
    [],
  ]);
  await acceptAll(run);
  expect(shop.read("api/a")).toBe("one\n2\n");
  await run.undo("all");
  expect(shop.files()).toEqual({});
});
