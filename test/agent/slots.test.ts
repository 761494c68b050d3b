import { expect, test } from "vitest";
import { createAgentSlots } from "../../src/engine/slots";
import { builds, part, project } from "../support/project";
import { all, call, plan } from "../support/script.mjs";

test("runs that share one slot take turns, and an agent that waits for a task holds none", async () => {
  const shop = await project({
    planner: () => plan([part("web"), part("api")]),
    web: ({ results }) => (results.length === 0 ? call("wait_for", { task: "api" }) : all(...builds("web"))),
    api: () => all(...builds("api")),
  });
  const engine = await shop.engine({ agentSlots: createAgentSlots(() => 1) });
  const runs = await Promise.all(["One", "Two"].map((request) => engine.create({ request }, { unattended: true })));
  await Promise.all(runs.map((run) => run.drive()));
  expect(runs.map(({ state }) => state.status)).toEqual(["ready", "ready"]);
  const { requests } = shop.fake;
  expect(requests.slice(1).filter(({ receivedAt }, at) => receivedAt < requests[at].finishedAt)).toEqual([]);
});
