import { posix } from "node:path";
import { Refusal, UserError } from "../run/errors";
import { globFault } from "../run/glob";
import { outline } from "../run/outline";
import { decode } from "../text/encoding";
import type { Files } from "../workspace/workspace";
import { parseDocument } from "./front-matter";
import type { Role } from "./role";
import { rosterOf } from "./roster";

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
}

const MAP_CHARACTERS = 4_000;
const RULES =
  /(^|\/)(agents|claude)\.md$|^\.github\/copilot-instructions\.md$|^\.clinerules($|\/.+\.(md|txt)$)|^\.github\/instructions\/.+\.instructions\.md$/i;
const OWN_ROLES = /^\.crewboard\/roles\/[^/]+\.md$/i;
const FOREIGN_ROLES = /^\.claude\/agents\/.+\.md$|^\.github\/agents\/[^/]+\.agent\.md$/i;
const SKILLS = /^\.(crewboard|claude|github|agents)\/skills\/[^/]+\/skill\.md$/i;

function ruleOf(path: string, whole: string): Rule {
  const text = whole.replaceAll("\r\n", "\n").trim();
  if (/(^|\/)(agents|claude)\.md$/i.test(path)) {
    const folder = posix.dirname(path);
    return { path, text, globs: folder === "." || folder === ".claude" ? undefined : [`${folder}/**`] };
  }
  const { fields, body } = parseDocument(text, path);
  const listed = [fields.applyto ?? fields.paths ?? []].flat().flatMap((list) => String(list).split(/,(?![^{]*\})/));
  const globs = listed.map((glob) => glob.trim()).filter((glob) => !globFault(glob));
  return { path, text: body, globs: globs.length > 0 && !globs.includes("**") ? globs : undefined };
}

/** `globalRules` is the text of the user's own file for all projects. */
export async function readGuidance(files: Files, globalRules: string | undefined): Promise<Guidance> {
  const paths = await files.list({});
  const faults: string[] = [];
  async function each<Item>(pattern: RegExp, make: (path: string, text: string) => Item): Promise<Item[]> {
    const items: Item[] = [];
    for (const path of paths.filter((candidate) => pattern.test(candidate))) {
      try {
        const text = decode(await files.read(path));
        if (text === undefined) throw new UserError(`${path} is not text. Save it as UTF-8.`);
        items.push(make(path, text));
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof UserError)) throw error;
        faults.push(`A file for agents was not loaded. ${error.message}`);
      }
    }
    return items;
  }

  const rules = await each(RULES, ruleOf);
  if (globalRules) rules.unshift({ path: "the user's rules for all projects", text: globalRules.trim() });
  const skills = await each(SKILLS, (path, text) => {
    const { name = posix.basename(posix.dirname(path)), description = "" } = parseDocument(text, path).fields;
    return { path, name: String(name), description: String(description).replace(/\s+/g, " ").slice(0, 300) };
  });
  const roster = rosterOf([
    ...(await each(FOREIGN_ROLES, (path, text) => ({ path, text, foreign: true }))),
    ...(await each(OWN_ROLES, (path, text) => ({ path, text, foreign: false }))),
  ]);
  return {
    roles: roster.roles,
    // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    rules: rules.filter(
      (rule, at) =>
        rule.text && at === rules.findIndex(({ text, globs }) => text === rule.text && `${globs}` === `${rule.globs}`),
    ),
    skills,
    map: outline(paths, MAP_CHARACTERS) || "The folder is empty.",
    faults: [...faults, ...roster.faults],
  };
}
