import { posix } from "node:path";
import { Refusal, UserError } from "../run/errors";
import { globFault, rebaseGlob } from "../run/glob";
import { listWaysUp, splitPrefix, withoutWayUp } from "../run/package-paths";
import { decode } from "../text/encoding";
import { outline } from "../text/outline";
import type { Area } from "../workspace/guard/confine";
import type { Files } from "../workspace/workspace";
import { findAbove, findUnlisted, readUnlisted } from "./agent-files";
import { parseDocument } from "./front-matter";
import type { Role, RoleFile } from "./role";
import { buildRoster, type FaultyRole, listFaultyRoles } from "./roster";

export interface Rule {
  path: string;
  text: string;
  /** The files that it is about, unless it is about all. */
  globs?: string[];
}

/** What a project tells its agents, and a map of it. */
export interface Guidance {
  roles: Role[];
  rules: Rule[];
  skills: { name: string; description: string; path: string }[];
  map: string;
  /** Files that could not be used, for the user. */
  faults: string[];
  faultyRoles: FaultyRole[];
  /** A file for agents that git ignores, and that no copy holds. Nothing for any other path. */
  readIgnored(path: string): Promise<Uint8Array> | undefined;
}

interface Sources {
  files: Files;
  /** The folder that `files` shows. */
  area: Area;
  /** For a monorepo's package, the way to it from the top. */
  prefix?: string;
  /** The text of the user's own file for all projects. */
  globalRules?: string;
  /** The tools that a role may name. */
  toolNames: readonly string[];
}

const MOST_RULE_FILES = 100;
const MAP_CHARACTERS = 4_000;
const DESCRIPTION_CHARACTERS = 300;
const FOLDER_RULES = /(^|\/)(agents|claude|claude\.local)\.md$/i;
const OTHER_RULES =
  /^\.github\/(copilot-instructions|instructions\/.+\.instructions)\.md$|^\.claude\/rules\/.+\.md$|^\.cursorrules$|^\.clinerules($|\/(?!workflows\/|hooks\/|skills\/).+\.(md|txt)$)/i;
const CURSOR_RULES = /(^|\/)\.cursor\/rules\/.+\.mdc?$/i;
const OWN_ROLES = /^\.crewboard\/roles\/(?!readme\.md$)[^/]+\.md$/i;
const FOREIGN_ROLES = /^\.(claude|github)\/agents\/.+\.md$/i;
const SKILLS = /^\.(crewboard|claude|github|agents)\/skills\/[^/]+\/skill\.md$/i;

function parseRule(path: string, text: string): Rule {
  if (FOLDER_RULES.test(path)) {
    const folder = posix.dirname(path).replace(/(^|\/)\.claude$|^\.$/, "");
    return { path, text: text.replace(/\r\n?/g, "\n").trim(), globs: folder ? [`${folder}/**`] : undefined };
  }
  const { fields, body } = parseDocument(text, path);
  const globs = [(fields.alwaysapply === true ? [] : fields.globs) ?? fields.applyto ?? fields.paths ?? []]
    .flat()
    .flatMap((list) => String(list).split(/,(?![^{]*\})/))
    .map((glob) => glob.trim().replace(/^\//, ""))
    .map((glob) => (glob.includes("/") ? glob : `**/${glob}`.replace(/\*\*(?=[^/])/g, "*")))
    .filter((glob) => !globFault(glob));
  const isForAll = globs.length === 0 || globs.some((glob) => /^[*/]+$/.test(glob));
  const folder = path.slice(0, CURSOR_RULES.exec(path)?.index ?? 0);
  if (!folder) return { path, text: body, globs: isForAll ? undefined : globs };
  return { path, text: body, globs: isForAll ? [`${folder}/**`] : globs.map((glob) => placeUnder(folder, glob)) };
}

/** People write a subfolder's globs from that folder, or from the top of the project. */
function placeUnder(folder: string, glob: string): string {
  return glob.startsWith(`${folder}/`) ? glob : posix.join(folder, glob);
}

/** Cursor gives a rule with neither of these only to an agent that asks for it, as it would a skill. */
function appliesByItself(path: string, text: string): boolean {
  const { alwaysapply, globs } = parseDocument(text, path).fields;
  return alwaysapply === true || String(globs ?? "").trim() !== "";
}

/** The globs of a rule from above the package start from the rule's own folder. */
function parseRuleAt(prefix: string, path: string, text: string): Rule {
  const local = withoutWayUp(path);
  const rule = parseRule(local, text);
  const levels = (path.length - local.length) / "../".length;
  if (levels === 0) return rule;
  const wayDown = `${splitPrefix(prefix).slice(-levels).join("/")}/`;
  return { ...rule, path, globs: rule.globs?.flatMap((glob) => rebaseGlob(glob, wayDown)) };
}

/** The files that a rule names as `@path`, outside code. A path is relative to the rule's own folder. */
function listImports({ path, text }: Rule): string[] {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, "");
  const named = [...prose.matchAll(/(?:^|\s)@(\S+)/g)].map(([, name = ""]) => name.replace(/[.,;:)]+$/, ""));
  return [...new Set(named.map((name) => posix.join(posix.dirname(path), name)))];
}

function parseSkill(path: string, text: string): Guidance["skills"][number] {
  const ownName = /skill\.md$/i.test(path) ? posix.basename(posix.dirname(path)) : posix.parse(path).name;
  const { name = ownName, description = "" } = parseDocument(text, path).fields;
  const line = String(description).replace(/\s+/g, " ").trim();
  return { path, name: String(name).trim(), description: line.slice(0, DESCRIPTION_CHARACTERS) };
}

/** CLAUDE.md is often a link to AGENTS.md or a copy of it, and so is one tool's folder of skills to another's. */
function distinct<Item>(items: readonly Item[], identity: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    const key = identity(item);
    if (seen.has(key)) return false;
    seen.add(key);
    return true;
  });
}

export async function readGuidance({ files, area, prefix = "", globalRules, toolNames }: Sources): Promise<Guidance> {
  const listed = await files.list({});
  const unlisted = new Set(await findUnlisted(area, listed));
  const above = await findAbove(area.root, prefix, files);
  const readIgnored: Guidance["readIgnored"] = (path) =>
    unlisted.has(posix.normalize(path)) ? readUnlisted(area, files, path) : above.get(posix.normalize(path))?.();
  const own = [...listed, ...unlisted].sort();
  const paths = [...above.keys(), ...own].filter((path) => /\.(mdc?|txt|clinerules|cursorrules)$/i.test(path));
  /** Of a role or skill that the package and its root both have, the package's counts. */
  const findNearest = (pattern: RegExp): string[] =>
    distinct(paths.filter((path) => pattern.test(withoutWayUp(path))).reverse(), withoutWayUp).reverse();
  const faults: string[] = [];
  async function load<Item>(wanted: readonly string[], make: (path: string, text: string) => Item): Promise<Item[]> {
    const items: Item[] = [];
    for (const path of wanted) {
      try {
        const text = decode(await (readIgnored(path) ?? files.read(path)));
        if (text === undefined) throw new UserError(`${path} is not text. Save it as UTF-8.`);
        items.push(make(path, text));
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof UserError)) throw error;
        // What follows a refusal's first sentence is advice to a model.
        const cause = error instanceof Refusal ? error.message.replace(/(?<=\.) [A-Z].*/s, "") : error.message;
        faults.push(`A file for agents was not loaded. ${cause}`);
      }
    }
    return items;
  }

  const isRule = (path: string): boolean =>
    OTHER_RULES.test(path) || (FOLDER_RULES.test(path) && !FOREIGN_ROLES.test(path) && !/^\.\w+\/skills\//.test(path));
  const rules = await load(
    paths.filter((path) => isRule(withoutWayUp(path))),
    (path, text) => parseRuleAt(prefix, path, text),
  );
  const cursorFiles = await load(
    paths.filter((path) => CURSOR_RULES.test(withoutWayUp(path))),
    (path, text) => ({ path, text, isRule: appliesByItself(path, text) }),
  );
  rules.push(...cursorFiles.filter((file) => file.isRule).map(({ path, text }) => parseRuleAt(prefix, path, text)));
  const [wayToTop] = listWaysUp(prefix);
  const readable = new Set([...own, ...above.keys(), ...(wayToTop ? await files.list({ path: wayToTop }) : [])]);
  // An imported file is a rule of its own, for the same files, and may import more.
  for (const rule of rules) {
    const imported = listImports(rule).filter(
      (path) => readable.has(path) && !rules.some((known) => known.path === path),
    );
    const room = Math.max(0, MOST_RULE_FILES - rules.length);
    rules.push(
      ...(await load(imported.slice(0, room), (path, text) => ({
        path,
        text: text.replace(/\r\n?/g, "\n").trim(),
        globs: rule.globs,
      }))),
    );
  }
  if (globalRules) rules.unshift({ ...parseRule("AGENTS.md", globalRules), path: "the user's rules for all projects" });
  const skills = await load(findNearest(SKILLS), parseSkill);
  const askedFor = cursorFiles.filter((file) => !file.isRule).map(({ path, text }) => parseSkill(path, text));
  skills.push(...askedFor.filter(({ description }) => description));
  const rolePaths = [...findNearest(FOREIGN_ROLES), ...findNearest(OWN_ROLES)];
  const toRoleFile = (path: string, text: string): RoleFile => ({
    path,
    text,
    foreign: FOREIGN_ROLES.test(withoutWayUp(path)),
  });
  const roleFiles = await load(rolePaths, toRoleFile);
  const unreadableRoles = rolePaths
    .filter((path) => !roleFiles.some((file) => file.path === path))
    .flatMap((path) => listFaultyRoles(toRoleFile(path, ""), `${path} cannot be read as text.`));
  const roster = buildRoster(roleFiles, toolNames);
  return {
    roles: roster.roles,
    rules: distinct(rules, ({ text, globs }) => `${globs}\0${text}`).filter(({ text }) => text),
    skills: distinct(skills, ({ name }) => name),
    map: outline(listed, MAP_CHARACTERS) || "The folder is empty.",
    faults: [...faults, ...roster.faults],
    faultyRoles: [...unreadableRoles, ...roster.faultyRoles],
    readIgnored,
  };
}
