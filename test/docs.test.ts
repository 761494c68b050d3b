// The manual against the product: what exists is documented, and what is documented exists.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json";
import { createProgram } from "../src/cli/program";
import { PROVIDERS } from "../src/models/providers";
import { ProjectConfig } from "../src/run/schema/config";
import { Settings } from "../src/run/schema/settings";
import { TOOL_NAMES } from "../src/team/tools/tool-lists";

const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...readdirSync("docs").map((name) => `docs/${name}`)];
const text = (page) => readFileSync(page, "utf8");
const manual = PAGES.map(text).join("\n");
const found = (pattern, within = manual) => [...new Set([...within.matchAll(pattern)].map(([, name]) => name))];

const { commands } = createProgram();
const commandNames = commands.map((command) => command.name());
const flags = commands.flatMap(({ options }) => options.map(({ long }) => long));
const titles = manifest.contributes.commands.map(({ title }) => title.replace(/(…|\.\.\.)$/, ""));

test.each([
  ["command", "docs/cli.md", commandNames],
  ["flag", "docs/cli.md", flags],
  ["setting", "docs/configuration.md", Object.keys(Settings.shape)],
  [
    "key of a project's config",
    "docs/configuration.md",
    Object.keys(ProjectConfig.shape).filter((key) => key !== "$schema"),
  ],
  ["tool", "docs/roles.md", TOOL_NAMES],
  ["provider", "docs/models.md", PROVIDERS.map(({ name }) => name)],
  ["folder of src/", "docs/architecture.md", readdirSync("src").filter((name) => !name.includes("."))],
])("every %s is in %s", (_, page, names) => {
  expect(names.length).toBeGreaterThan(3);
  expect(names.filter((name) => !new RegExp(`\`${name}[\` /]`).test(text(page)))).toEqual([]);
});

test.each([
  ["command", found(/(?:`|^|: |&& )crewboard ([a-z]+)/gm), commandNames],
  ["flag", found(/`(--[a-z-]+)/g, text("docs/cli.md")), flags],
  ["palette command", found(/\*\*Crewboard: ([^*]+)\*\*/g), titles],
  [
    "npm script",
    found(
      /npm run ([a-z:]+)/g,
      PAGES.filter((page) => page !== "docs/configuration.md")
        .map(text)
        .join("\n"),
    ),
    Object.keys(manifest.scripts),
  ],
])("every %s that the manual names exists", (_, named, real) => {
  expect(named.length).toBeGreaterThan(3);
  expect(named.filter((name) => !real.includes(name))).toEqual([]);
});

test("every link and source path in the manual leads to a file", () => {
  const links = PAGES.flatMap((page) =>
    found(/\]\((?!https?:)([^)#]+)/g, text(page)).map((link) => join(dirname(page), link)),
  );
  const paths = found(/`((?:src|test|scripts)\/[\w./-]+)`/g, text("CONTRIBUTING.md") + text("docs/architecture.md"));
  expect([...links, ...paths].filter((path) => !path.includes("NAME") && !existsSync(path))).toEqual([]);
});

test("every link to a section leads to a heading", () => {
  const anchors = (page) =>
    found(/^#+ (.+)$/gm, text(page)).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = PAGES.flatMap((page) =>
    found(/\]\((?!https?:)([^)]*#[^)]+)\)/g, text(page)).map((link) => {
      const [file, anchor] = link.split("#");
      return { page, target: file ? join(dirname(page), file) : page, anchor };
    }),
  );
  expect(links.length).toBeGreaterThan(3);
  expect(links.filter(({ target, anchor }) => !anchors(target).includes(anchor))).toEqual([]);
});

test("every message that the troubleshooting page quotes is in the source", () => {
  const source = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => text(join("src", path)))
    .join("\n");
  const firstCells = found(/^\| (`.+?`) \|/gm, text("docs/troubleshooting.md"));
  const messages = firstCells.flatMap((cell) => found(/`([^`]+)`/g, cell));
  // The page writes "…" where a message has a value filled in.
  const isInSource = (message) => {
    const literal = message.replace(/^…/, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return new RegExp(literal.replaceAll("…", ".+")).test(source);
  };
  expect(messages.length).toBeGreaterThan(3);
  expect(messages.filter((message) => !isInSource(message))).toEqual([]);
});
