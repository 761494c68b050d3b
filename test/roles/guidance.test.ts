import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builds, gave, ONE_TASK, part, project, refused } from "../support/project";
import { finish, plan, read, shell, task } from "../support/script.mjs";

const FILES = {
  "AGENTS.md": "Rule of all.",
  "CLAUDE.md": "\ufeffRule of all.\r\n",
  "CLAUDE.local.md": "Rule of one machine.",
  ".github/copilot-instructions.md": Buffer.from("\ufeffRule for Copilot.", "utf16le"),
  ".clinerules/style.md": "Rule for Cline.",
  ".clinerules/workflows/release.md": "Rule that is a workflow.",
  ".github/instructions/any.instructions.md": '---\napplyTo: "**/*"\n---\nRule for any file.',
  ".github/instructions/api.instructions.md": "---\napplyTo: **/api/*.{js,ts}, api/**\n---\nRule for handlers.",
  ".claude/rules/web.md": "---\npaths:\n  - web/**\n---\nRule for pages.",
  ".cursorrules": "Rule for Cursor.",
  ".cursor/rules/always.mdc": "---\ndescription:\nglobs: web/**\nalwaysApply: true\n---\nRule at all times.",
  ".cursor/rules/scripts.mdc": "---\r\nglobs: *.js,*.ts\r\nalwaysApply: false\r\n---\r\nRule for scripts.",
  ".cursor/rules/money.mdc": "---\ndescription: How to round\nglobs:\nalwaysApply: false\n---\nRule on request.",
  "api/.cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nRule beneath api.",
  "api/.cursor/rules/routes.mdc": "---\nglobs: routes/*.js\n---\nRule for routes.",
  "api/.cursor/rules/top.mdc": "---\nglobs: api/*.js\n---\nRule from the top.",
  "web/.cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nRule beneath web.",
  "web/.cursor/rules/scripts.mdc": "---\nglobs: *.js\n---\nRule for scripts of web.",
  "api/AGENTS.md": "Rule inside api.",
  "web/CLAUDE.md": "Rule inside web.",
  "api/old.js": "",
  "web/old.js": "",
  ".claude/agents/auditor.md": "---\nname: auditor\ndescription: Audits the books\ntools: Read\n---\nCount twice.",
  ".claude/skills/tags/SKILL.md": "---\nname: tags\ndescription: How tags work\n---\nSee notes/more.md.",
  ".claude/skills/tags/notes/more.md": "Tags are lower case.",
  ".claude/settings.local.json": "{}",
};
const IGNORED = ".claude/\n.github/\n.clinerules\n.cursor*\nAGENTS.md\nCLAUDE*.md\n";
const rulesIn = (text) => text.match(/(?<=Rule )[\w ]+/g).sort();

test.each([
  ["are kept in git", ""],
  ["git ignores", IGNORED],
])("rules, skills and agent files that %s reach the agents that they concern", async (_, ignored) => {
  const skill = [read(".claude/skills/tags/SKILL.md"), read("./.claude/skills/tags/notes/more.md")];
  const shop = await project(
    {
      planner: [skill[0], plan([task("api", "backend", ["api/**"]), task("audit", "auditor", [])])],
      api: [...skill, read(".claude/settings.local.json"), ...builds("api")],
      audit: [shell("true"), finish()],
    },
    { ...FILES, ".gitignore": ignored, "../state/AGENTS.md": "Rule of the user." },
  );
  execFileSync("git", ["init", "-q"], { cwd: shop.folder, env: shop.env });
  const { state } = await shop.run();
  expect([state.status, state.notices]).toEqual(["ready", []]);

  const [[planner], [api], [audit]] = ["planner", "api", "audit"].map((agent) => shop.fake.from(agent));
  const shared = [
    "at all times",
    "for Cline",
    "for Copilot",
    "for Cursor",
    "for any file",
    "of all",
    "of one machine",
    "of the user",
  ];
  expect(rulesIn(api.system)).toEqual(shared);
  const inApi = ["for handlers", "for scripts", "inside api", "beneath api", "for routes", "from the top"];
  expect(rulesIn(api.prompt)).toEqual([...shared, ...inApi].sort());
  expect(rulesIn(planner.prompt)).toEqual(
    expect.arrayContaining([...shared, "for pages", "inside web", "beneath web", "for scripts of web"]),
  );

  expect(api.system).toContain("tags (.claude/skills/tags/SKILL.md): How tags work");
  expect(api.system).toContain("money (.cursor/rules/money.mdc): How to round");
  expect(shop.fake.from("planner")[0].prompt).not.toContain("See notes");
  expect(shop.results("planner")[0]).toEqual(gave(/See notes/));
  const settings = ignored ? refused(/./) : gave(/\{\}/);
  expect(shop.results("api").slice(0, 3)).toEqual([gave(/See notes/), gave(/lower case/), settings]);

  expect(planner.prompt).toContain("auditor: Audits the books");
  expect(audit.prompt).toContain("Count twice.");
  expect(shop.results("audit")).toEqual([refused(/no tool "run_command"/)]);
});

test.each(["", IGNORED])(
  "a link is followed inside the project, and not out of it, to a secret or to other ignored files (%j)",
  async (ignored) => {
    const shop = await project(
      {
        ...ONE_TASK,
        planner: [read(".claude/skills/tags/.env"), read(".claude/skills/data/dump.sql"), plan([part("api")])],
      },
      {
        ".gitignore": `${ignored}data/`,
        "data/dump.sql": "marker-ignored",
        ".env": "TOKEN=marker-in-env",
        "../outside.md": "marker-outside",
        "team/agents/auditor.md": "---\ndescription: Audits the books\n---\n",
        ".claude/skills/tags/.env": "TOKEN=marker-in-skill",
      },
    );
    symlinkSync("../outside.md", join(shop.folder, "AGENTS.md"));
    symlinkSync(".env", join(shop.folder, "CLAUDE.md"));
    symlinkSync("../team/agents", join(shop.folder, ".claude/agents"));
    symlinkSync("../../data", join(shop.folder, ".claude/skills/data"));
    const { state } = await shop.run();
    expect(state.notices).toEqual([
      expect.stringMatching(/AGENTS\.md leads outside the project\.$/),
      expect.stringMatching(/CLAUDE\.md is a secret file/),
    ]);
    expect(shop.fake.from("planner")[0].prompt).toContain("auditor: Audits the books");
    expect(shop.results("planner")[0]).toEqual(refused(/secret file/));
    expect(shop.results("planner")[1]).toEqual(refused(/ignored by git/));
    expect(JSON.stringify(shop.fake.requests.map(({ body }) => body))).not.toContain("marker-");
  },
);

test("doctor names each faulty file", async () => {
  const shop = await project(ONE_TASK, {
    ".crewboard/roles/mine.md": "---\ntools: [teleport]\n---\n",
    ".crewboard/config.json": '{"mcp": {"docs": {"roles": ["backend", "nobody"]}}}',
    ".mcp.json": '{"mcpServers": {"docs": {"args": ["x"]}}}',
  });
  const found = (await (await shop.engine()).doctor({})).find(({ subject }) => subject === "project");
  expect(found).toMatchObject({
    ok: false,
    detail: expect.stringMatching(/mine\.md:2.*nobody, but there is no such role.*"docs" in \.mcp\.json.*"command"/),
  });
});
