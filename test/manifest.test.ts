import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { activate } from "../src/editor/extension";
import { readSettings } from "../src/editor/session/settings";
import { PROVIDERS } from "../src/models/providers";
import { Settings } from "../src/run/schema/settings";
import { anything, contextKeys, registeredCommands } from "./support/fake-vscode";

vi.mock("vscode", async () => (await import("./support/fake-vscode")).vscode);

activate(anything);

const read = (path: string) => readFileSync(path, "utf8");
const readSource = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.(tsx?|md)$/.test(path))
    .map((path) => read(join(folder, path)))
    .join("\n");
const found = (text: string, pattern: RegExp) => [...new Set([...text.matchAll(pattern)].map((match) => match[1]))];
const missing = (wanted: string[], present: string[]) => wanted.filter((name) => !present.includes(name));

const manifest = JSON.parse(read("package.json"));
const { commands, menus, keybindings, configuration, views } = manifest.contributes;
const contributed = JSON.stringify(manifest.contributes);
/** Icons and calls of commands are strings that only some state of the editor would show, so they are searched for. */
const source = readSource("src/editor");
const declared = commands.map(({ command }) => command);
const settings = Object.assign({}, ...configuration.map(({ properties }) => properties));

test("uses only the stable API, which code-server does not enforce", () => {
  const stable = [
    "commandPalette",
    "view/title",
    "view/item/context",
    "editor/title",
    "editor/context",
    "explorer/context",
    "terminal/context",
    "scm/title",
    "comments/commentThread/title",
    "comments/commentThread/context",
    "comments/comment/title",
    "comments/comment/context",
  ];
  expect(missing(Object.keys(menus), stable)).toEqual([]);
  expect(manifest.enabledApiProposals).toBeUndefined();
  expect(manifest.engines.vscode).toBe(`^${manifest.devDependencies["@types/vscode"]}`);
});

test("names only files and icons that exist", () => {
  const files = found(JSON.stringify(manifest), /"(?:\.\/)?(media\/[^"]+)"/g);
  expect(files.filter((path) => !existsSync(path))).toEqual([]);
  const codicons = found(read("node_modules/@vscode/codicons/dist/codicon.css"), /\.codicon-([\w-]+):before/g);
  expect(missing(found(contributed + source, /["`]\$\(([a-z-]+)[~)]/g), codicons)).toEqual([]);
});

describe("commands", () => {
  test.each([
    ["buildFeature", "Build a Feature"],
    ["approvePlan", "Approve Plan"],
    ["stop", "Stop"],
    ["resume", "Resume"],
    ["reviewChanges", "Review Changes"],
    ["acceptAll", "Accept All"],
    ["rejectAll", "Reject All"],
    ["undo", "Undo"],
  ])("%s keeps its name", (id, title) => {
    expect(commands).toContainEqual(
      expect.objectContaining({ command: `crewboard.${id}`, category: "Crewboard", title }),
    );
  });

  test("each that is declared has code", () => {
    expect(missing(declared, registeredCommands)).toEqual([]);
  });

  test("each that a menu, a key or a link names is declared", () => {
    const named = [...Object.values(menus).flat(), ...keybindings].map(({ command }) => command);
    expect(missing([...named, ...found(contributed, /[cC]ommand:(crewboard\.\w+)/g)], declared)).toEqual([]);
  });

  test("each that the code calls has code", () => {
    const called = found(source, /(?:command: |executeCommand\()"(crewboard\.\w+)"/g);
    expect(missing(called, registeredCommands)).toEqual([]);
  });

  test("each condition asks for what the code sets", () => {
    const asked = found(
      JSON.stringify([menus, keybindings, views]).replace(/"(command|id)":"[^"]*"|view == \S+?(?=[ "])/g, ""),
      /(crewboard\.\w+)/g,
    );
    expect(new Set(asked)).toEqual(new Set(contextKeys));
  });

  test("each key is in the manual", () => {
    const manual = read("docs/review.md").toLowerCase();
    expect(keybindings.filter(({ key }) => !manual.includes(`\`${key}\``))).toEqual([]);
  });
});

describe("settings", () => {
  const { unattended, ...ids } = readSettings();
  const names = Object.entries(ids).map(([engine, id]) => ({ engine, id }));

  test("are the engine's, with its defaults", () => {
    const defaults = Settings.parse({});
    expect([...names.map(({ id }) => id), "crewboard.review.autoAdvance", "crewboard.maxAgents"].sort()).toEqual(
      Object.keys(settings).sort(),
    );
    for (const { engine, id } of names) {
      if (engine in defaults) expect(settings[id].default, id).toEqual(defaults[engine]);
      else expect(["", null, []], id).toContainEqual(settings[id].default);
    }
  });

  test("each has a description", () => {
    expect(
      Object.keys(settings).filter((id) => !(settings[id].description ?? settings[id].markdownDescription)),
    ).toEqual([]);
  });

  test("offer every provider", () => {
    expect(settings["crewboard.provider"].enum.toSorted()).toEqual(
      [...PROVIDERS.map(({ name }) => name), "vscode"].sort(),
    );
  });

  test("a workspace can set only limits and taste, and so can neither widen the sandbox nor redirect a key", () => {
    const open = Object.keys(settings).filter((id) => settings[id].scope !== "application");
    const harmless = [
      "budget",
      "maxTokens",
      "parallel",
      "maxSteps",
      "maxMinutes",
      "outageMinutes",
      "review.autoAdvance",
    ];
    expect(open).toEqual(harmless.map((name) => `crewboard.${name}`));
  });
});
