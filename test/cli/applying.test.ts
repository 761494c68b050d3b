import { expect, test } from "vitest";
import { hunksOf, ONE_TASK, project } from "../support/project";
import { all, approve, finding, finish, write } from "../support/script.mjs";

test("--with-fixes leaves out a fix that lies on a rejected hunk, and says so", async () => {
  const typo = (path) =>
    finding(path, "A typo.", { severity: "suggestion", fix: { old_text: "teh", new_text: "the" } });
  const api = [all(write("api/a", "teh a\n"), write("api/b", "teh b\n"), finish())];
  const shop = await project({ ...ONE_TASK, api, reviewer: [approve(typo("api/a"), typo("api/b"))] }, {});
  const run = await shop.run();
  await run.decide({ reject: await hunksOf(run, "api/a") });
  const applied = await shop.cli(["apply", "--with-fixes"]);
  expect(applied).toMatchObject({ code: 0, stdout: expect.stringMatching(/fix to api\/a.*you rejected/) });
  expect(shop.files()).toEqual({ "api/b": "the b\n" });
});
