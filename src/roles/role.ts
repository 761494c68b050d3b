import { posix } from "node:path";
import * as z from "zod";
import { UserError } from "../run/errors";
import { describeFaults } from "../run/schema/parse";
import { RESERVED_IDS, type RoleCard } from "../run/schema/plan";
import { Effort, type Tier } from "../run/schema/settings";
import { parseDocument } from "./front-matter";
import { BUILDING, TEAM_TOOLS, toolsNamed, toolsWithinLimit, WRITING_TOOLS } from "./tool-names";

export interface Role {
  name: string;
  skills: string;
  tier: Tier;
  model?: string;
  effort?: Effort;
  maxOutputTokens?: number;
  /** Crewboard's tools by name or as `*`, and those of MCP servers as `server/tool` or `server/*`. */
  tools: string[];
  /** Taken away again from what `tools` and the project's config grant. */
  denied: string[];
  instructions: string;
}

export interface RoleFile {
  path: string;
  text: string;
  /** It was written for another tool: its tools are mapped, and its model only suggests a tier. */
  foreign: boolean;
}

const word = z.string().trim().toLowerCase();
const names = z.union(
  [z.array(z.string()), z.string().transform((list) => list.split(/[,\s](?![^(]*\))/))],
  "expected a list of names",
);

const Fields = z.object({
  name: z.string().optional(),
  // Claude Code's `skills` is a list of skills to load, which says nothing to the planner.
  skills: z.string().optional().catch(undefined),
  description: z.string().optional(),
  tier: word.pipe(z.enum(["strong", "standard", "cheap"])).optional(),
  model: z.union([z.string().trim(), z.array(z.string()).transform(([first]) => first)]).optional(),
  effort: word.pipe(Effort).optional(),
  max_output_tokens: z.number().int().positive().optional(),
  tools: names.optional(),
  disallowedtools: names.optional(),
});

const TIER_OF_MODEL: [RegExp, Tier][] = [
  [/opus/i, "strong"],
  [/haiku/i, "cheap"],
];
const SKILLS_CHARACTERS = 300;

/** The name goes into a request header. */
function toSlug(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 64);
}

/** The name that a file declares, or else its own. */
export function toRoleName(declared: string, path: string): string {
  return toSlug(declared) || toSlug(posix.basename(path).replace(/(\.agent)?\.md$/i, ""));
}

/** A role that replaces a built-in one keeps its tools and its tier, unless it names others. */
export function parseRole(
  { text, path, foreign }: RoleFile,
  toolNames: readonly string[],
  builtIn: readonly Role[],
): Role {
  const { fields, body, findLine } = parseDocument(text, path);
  const fault = (field: string, problem: string): UserError => new UserError(`${path}:${findLine(field)}: ${problem}.`);
  if (!text.trim()) throw fault("name", "the file is empty");
  const stray = foreign ? undefined : Object.keys(fields).find((field) => !(field in Fields.shape));
  if (stray) throw fault(stray, `there is no field "${stray}"; use ${Object.keys(Fields.shape).join(", ")}`);
  const parsed = Fields.safeParse(fields);
  if (!parsed.success) throw fault(String(parsed.error.issues[0]?.path[0]), describeFaults(parsed.error));
  const { data } = parsed;

  const name = toRoleName(data.name ?? "", path);
  if (!name) throw fault("name", "the role needs a name with Latin letters or digits");
  if (name === "summary" || name === "all") throw fault("name", `the name "${name}" is reserved`);
  const toolsIn = (field: "tools" | "disallowedtools"): string[] | undefined =>
    data[field]?.flatMap((given) => {
      const tools = toolsNamed(given, toolNames, foreign);
      if (tools.length === 0 && given.trim() && !foreign) throw fault(field, `there is no tool "${given.trim()}"`);
      return field === "tools" ? toolsWithinLimit(given, toolNames, foreign) : tools;
    });

  const replaced = foreign ? undefined : builtIn.find((role) => role.name === name);
  const hinted = TIER_OF_MODEL.find(([pattern]) => foreign && pattern.test(data.model ?? ""))?.[1];
  return {
    name,
    skills: (data.skills ?? data.description ?? body).replace(/\s+/g, " ").trim().slice(0, SKILLS_CHARACTERS),
    tier: data.tier ?? hinted ?? replaced?.tier ?? "standard",
    model: foreign ? undefined : data.model,
    effort: data.effort,
    maxOutputTokens: data.max_output_tokens,
    tools: [...new Set([...(toolsIn("tools") ?? replaced?.tools ?? [BUILDING]), ...(foreign ? TEAM_TOOLS : [])])],
    denied: toolsIn("disallowedtools") ?? [],
    instructions: body,
  };
}

/** `builds` says whether the tool is among those that `*` stands for. */
export function isGranted({ tools, denied }: Role, tool: string, builds: boolean): boolean {
  return (tools.includes(tool) || (builds && tools.includes(BUILDING))) && !denied.includes(tool);
}

/** The roles that can be given tasks. */
export function toRoleCards(roles: readonly Role[]): RoleCard[] {
  return roles
    .filter(({ name }) => !RESERVED_IDS.includes(name))
    .map((role) => ({
      name: role.name,
      skills: role.skills,
      writes: WRITING_TOOLS.some((tool) => isGranted(role, tool, true)),
    }));
}
