// Everything that agents are sent in a small run, as files, so that a change to a prompt shows in review.
import { expect, test } from "vitest";
import { project } from "../support/project";
import { approve, call, edit, finding, finish, plan, reject, task, write } from "../support/script.mjs";

function asText({ body, prompt }, { tools }) {
  const described = body.tools.map(
    ({ name, description, input_schema }) => `${name}: ${description}\n${JSON.stringify(input_schema)}`,
  );
  return `${prompt.replace(/^Commands run in .*$/m, "Commands run in SHELL.")}\n\n${tools ? described.join("\n\n") : ""}\n`;
}

const judging = ({ calls: [{ name, input }] }) =>
  call(name, { ...input, requirements: [{ requirement: "Notes can be tagged.", met: true }] });

test("the planner, a worker, the integrator and the reviewer are told what the kept prompts say", async () => {
  const api = task("api", "backend", ["api/**"], {
    reads: ["api/routes.js"],
    uses: ["api/tags"],
    acceptance: ["GET /tags lists them."],
  });
  const p = await project(
    {
      planner: [
        plan([api], {
          requirements: ["Notes can be tagged."],
          contracts: [{ key: "api/tags", value: "GET /tags gives an array of names." }],
          checks: ["test -f api/index.js"],
        }),
      ],
      api: [
        edit("api/routes.js", "[]", '["/tag"]'),
        finish("Added the route."),
        edit("api/routes.js", "tag", "tags"),
        finish("Renamed it."),
      ],
      integrator: [write("api/index.js", "\n"), finish("Added the index.")],
      reviewer: [judging(reject(finding("api/routes.js", "The route is /tags.", { line: 1 }))), judging(approve())],
    },
    {
      "AGENTS.md": "Use tabs.\n",
      "api/AGENTS.md": "Routes are plural.\n",
      "api/routes.js": "export const routes = [];\n",
    },
  );
  expect((await p.run()).state.status).toBe("ready");

  const sent = [
    ["planner", p.fake.from("planner")[0], true],
    ["worker", p.fake.from("api")[0], true],
    ["reopened-worker", p.fake.from("api")[2], false],
    ["integrator", p.fake.from("integrator")[0], false],
    ["reviewer", p.fake.from("reviewer")[0], true],
  ];
  for (const [name, request, tools] of sent)
    await expect(asText(request, { tools })).toMatchFileSnapshot(`prompts/${name}.txt`);
});
