import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { toRoleCards } from "../../src/roles/role";
import { buildRoster, roleNamed } from "../../src/roles/roster";
import { ROLE_TEMPLATE } from "../../src/roles/template";
import { TEAM_TOOLS } from "../../src/roles/tool-names";
import { selectTools, TOOL_NAMES, WORKER_TOOLS } from "../../src/team/tools/tool-lists";

const OWN = ".crewboard/roles/mine.md";
const CLAUDE = ".claude/agents/mine.md";
const COPILOT = ".github/agents/mine.agent.md";
const WRITING = "edit_file write_file delete_file move_file";

const roster = (files) =>
  buildRoster(
    Object.entries(files).map(([path, text]) => ({ path, text, foreign: !path.startsWith(".crewboard") })),
    TOOL_NAMES,
  );
const file = (fields) => `---\n${fields}\n---\nWork well.\n`;
const namesOf = (role, hasHosts = false) =>
  selectTools(role, WORKER_TOOLS, { hasHosts, hasLanguageServer: false }).map(({ name }) => name);

function mine(path, text) {
  const { roles, faults } = roster({ [path]: text });
  expect(faults).toEqual([]);
  return roles.find(({ name }) => name === "mine");
}

test.each([
  [OWN, "tools: [search]", "search"],
  [OWN, "Tools: Read_File,  git_log docs/*", "read_file git_log docs/*"],
  [OWN, "tools: *", "*"],
  [
    CLAUDE,
    "tools: Read, Grep, Glob, WebSearch, Bash(git diff, git log)",
    "read_file search list_files git_diff git_log",
  ],
  [CLAUDE, "tools: Bash(npm test:*), Edit(docs/**), Read(*), NotebookEdit", "read_file"],
  [CLAUDE, "tools: Edit, mcp__docs, mcp__db__run_query", `${WRITING} docs/* db/run_query`],
  [COPILOT, "tools: ['search']", "read_file list_files search"],
  [COPILOT, "tools: [\n  'edit/editFiles',\n  'read/problems',\n  'github/*'\n]", `${WRITING} github/*`],
  [COPILOT, "tools: ['execute/*', 'web/fetch']", "run_command fetch_url"],
  [COPILOT, "tools: []", ""],
])("%s with %j", (path, fields, tools) => {
  const { tools: granted } = mine(path, file(fields));
  expect(granted.filter((name) => !TEAM_TOOLS.includes(name)).join(" ")).toBe(tools);
});

test.each([
  ["CRLF", file("description: Tests things\nmodel: opus").replaceAll("\n", "\r\n")],
  ["a blank line first, and odd case", `\n${file("Name: Mine\nDESCRIPTION:   Tests things\nmodel: Opus")}`],
  ["no-break spaces", file("description:\u00a0Tests\u00a0things\nmodel:\u00a0opus")],
  ["a colon", file("description: Tests things: all of them\nmodel: [claude-opus, other]")],
  ["bare examples", file("description: Tests things <example>\nuser: a\nuser: b\n</example>\nmodel: opus")],
])("an agent file with %s loads", (_, text) => {
  expect(mine(CLAUDE, text)).toMatchObject({
    skills: expect.stringMatching(/^Tests things/),
    tier: "strong",
    model: undefined,
    instructions: "Work well.",
  });
});

test.each([
  [file("skills: a\ntools: [read_file, teleport]"), ':3: there is no tool "teleport"'],
  [file("skills: a\ntool: [read_file]"), ':3: there is no field "tool"'],
  [file("skills: a\n\ntier: mighty"), ":4: tier"],
  [file("skills: a\nskills: b"), ":3: duplicated"],
  [file("name: all"), ':2: the name "all" is reserved'],
  [file("just words"), ':2: expected lines of "name: value"'],
  ["\n", ":1: the file is empty"],
  ["---\nskills: a\n", ":1: the front matter has no closing"],
])("a faulty file is named with its line, and the others load: %j", (text, fault) => {
  const { roles, faults } = roster({ [OWN]: text, ".crewboard/roles/other.md": "Work." });
  expect(faults).toEqual([expect.stringContaining(OWN + fault)]);
  expect(roles.map(({ name }) => name).filter((name) => /mine|other/.test(name))).toEqual(["other"]);
});

test("two files cannot take one name, and a folder's README is no role", () => {
  const { roles, faults } = roster({
    [OWN]: "Mine.",
    ".crewboard/roles/twin.md": file("name: mine"),
    [CLAUDE]: file("name: mine"),
    ".claude/agents/README.md": "# Our agents",
  });
  expect(faults).toEqual([expect.stringMatching(/twin\.md has the name "mine", which .*mine\.md/)]);
  expect(roles.slice(roster({}).roles.length)).toMatchObject([{ name: "mine", instructions: "Mine." }]);
});

test("an own file replaces a built-in role, and another tool's reviewer only adds to ours", () => {
  const { roles } = roster({
    ".crewboard/roles/planner.md": "Plan.",
    ".claude/agents/reviewer.md": file("tools: Read"),
  });
  const [planner, reviewer] = ["planner", "reviewer"].map((name) => roleNamed(roster({}).roles, name));
  expect(roleNamed(roles, "planner")).toMatchObject({ instructions: "Plan.", tier: "strong", tools: planner.tools });
  expect(roleNamed(roles, "reviewer")).toEqual({
    ...reviewer,
    instructions: `${reviewer.instructions}\n\n# From .claude/agents/reviewer.md\nWork well.`,
  });
});

test("disallowed tools are taken away, and a role left with none that write is known to only read", () => {
  const role = mine(CLAUDE, file("disallowedTools: Write, Edit"));
  expect(namesOf(role)).toContain("run_command");
  expect(namesOf(role).filter((name) => WRITING.includes(name))).toEqual([]);
  expect(toRoleCards([role])).toMatchObject([{ writes: false }]);
});

test("every role that builds has one list, with fetch_url only where the run has a host", () => {
  const { roles } = roster({ [OWN]: ROLE_TEMPLATE, ".claude/agents/theirs.md": file("name: theirs") });
  const builders = toRoleCards(roles).filter(({ writes }) => writes);
  const lists = (hasHosts) => [...new Set(builders.map(({ name }) => `${namesOf(roleNamed(roles, name), hasHosts)}`))];
  expect(builders.map(({ name }) => name)).toEqual(expect.arrayContaining(["backend", "mine", "theirs"]));
  expect(lists(false)).toEqual([expect.not.stringMatching(/fetch_url|git_log/)]);
  expect(lists(true)).toEqual([expect.stringContaining("fetch_url")]);
  expect(namesOf(roleNamed(roles, "researcher"))).toEqual(expect.arrayContaining(["fetch_url", "git_log"]));
});

test("the manual names every tool and every built-in role", () => {
  const manual = readFileSync("docs/roles.md", "utf8");
  const names = [...TOOL_NAMES, ...roster({}).roles.map(({ name }) => name)];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
