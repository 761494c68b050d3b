import fc from "fast-check";
import { expect, test } from "vitest";
import { withContract, withoutTask } from "../../src/panel/plan/edits";
import { drawBothWays, fitted, NODE_HEIGHT } from "../../src/panel/plan/graph-layout";
import { Plan } from "../../src/run/schema/plan";
import { tidyDraft } from "../../src/run/views/plan-draft";
import { spec } from "./made-up-run";

const plan = Plan.parse({
  summary: "",
  tasks: [
    spec("db", { uses: ["schema"] }),
    spec("api", { depends_on: ["db"], uses: ["schema2"] }),
    spec("ui", { depends_on: ["api"] }),
  ],
  contracts: ["schema", "schema2"].map((key) => ({ key, value: "" })),
});
const uses = ({ tasks }: Plan) => tasks.map((task) => task.uses);

test("removing a task keeps the order of the rest", () => {
  expect(withoutTask(plan, plan.tasks[1]).tasks).toMatchObject([{ id: "db" }, { id: "ui", depends_on: ["db"] }]);
});

test("tasks follow a contract that is renamed or removed", () => {
  expect(uses(withContract(plan, 0, { key: "tables", value: "" }))).toEqual([["tables"], ["schema2"], []]);
  expect(uses(withContract(plan, 0, undefined))).toEqual([[], ["schema2"], []]);
});

test("blank lines and fields are not saved", () => {
  const typed = {
    ...plan,
    setup: " ",
    checks: ["npm test ", ""],
    tasks: [{ ...plan.tasks[0], owns: ["", " a/**"], model: "" }],
  };
  expect(tidyDraft(typed)).toMatchObject({
    setup: undefined,
    checks: ["npm test"],
    tasks: [{ owns: ["a/**"], model: undefined }],
  });
});

test("any graph, cyclic or oddly named, is drawn whole with no node over another", () => {
  const ids = ["constructor", "__proto__", "a", "b", "c", "d", "e", "f"];
  const graphs = fc.tuple(
    ...ids.map((id) => fc.record({ id: fc.constant(id), after: fc.subarray(ids, { maxLength: 3 }) })),
  );
  const drawn = fc.property(graphs, fc.integer({ min: 200, max: 1400 }), (links, room) => {
    const { corners, nodeWidth, width, height } = fitted(drawBothWays(links), room);
    for (const [index, { x, y }] of corners.entries()) {
      expect(x >= 0 && y >= 0 && x + nodeWidth <= width + 1 && y + NODE_HEIGHT <= height).toBe(true);
      const over = corners
        .slice(0, index)
        .filter((other) => Math.abs(other.x - x) < nodeWidth && Math.abs(other.y - y) < NODE_HEIGHT);
      expect(over).toEqual([]);
    }
  });
  fc.assert(drawn, { seed: 1, numRuns: 40 });
});
