import { posix } from "node:path";
import * as z from "zod";
import { UserError } from "../run/errors";
import { faultsOf } from "../run/parse";
import { RESERVED_IDS, type RoleCard } from "../run/plan";
import { Effort, type Tier } from "../run/settings";
import { parseDocument } from "./front-matter";
import { BUILDING_TOOLS, ownToolNames, TEAM_TOOLS, WRITING_TOOLS } from "./tool-names";

export interface Role {
  name: string;
  skills: string;
  tier: Tier;
  model?: string;
  effort?: Effort;
  maxOutputTokens?: number;
  /** Crewboard's tools by name, and those of MCP servers as `server/tool` or `server/*`. */
  tools: string[];
  instructions: string;
}

const word = z.string().trim().toLowerCase();
const names = z.union([z.array(z.string()), z.string().transform((list) => list.split(/,(?![^(]*\))/))]);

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
  disallowedtools: names.default([]),
});

const TIER_OF_MODEL: [RegExp, Tier][] = [
  [/opus/i, "strong"],
  [/haiku/i, "cheap"],
];
const SKILLS_CHARACTERS = 300;

/** A `foreign` file was written for another tool: its tools are mapped, and its model only suggests a tier. */
export function parseRole(text: string, path: string, { foreign }: { foreign: boolean }): Role {
  const { fields, body, lineOf } = parseDocument(text, path);
  const fault = (field: string, problem: string): UserError => new UserError(`${path}:${lineOf(field)}: ${problem}.`);
  const parsed = Fields.safeParse(fields);
  if (!parsed.success) throw fault(String(parsed.error.issues[0]?.path[0]), faultsOf(parsed.error));
  const { data } = parsed;

  // The name goes into a request header.
  const slug = (name = ""): string =>
    name
      .toLowerCase()
      .replace(/[^a-z0-9_]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 64);
  const name = slug(data.name) || slug(posix.basename(path).replace(/(\.agent)?\.md$/i, ""));
  if (!name) throw fault("name", "the role needs a name with Latin letters or digits");
  if (name === "summary" || name === "all") throw fault("name", `the name "${name}" is reserved`);
  const unknown = foreign ? undefined : data.tools?.find((tool) => tool.trim() && ownToolNames(tool).length === 0);
  if (unknown) throw fault("tools", `there is no tool "${unknown.trim()}"`);

  const listed = data.tools?.flatMap(ownToolNames) ?? BUILDING_TOOLS;
  const denied = data.disallowedtools.flatMap(ownToolNames);
  return {
    name,
    skills: (data.skills ?? data.description ?? body).replace(/\s+/g, " ").trim().slice(0, SKILLS_CHARACTERS),
    tier: data.tier ?? TIER_OF_MODEL.find(([pattern]) => foreign && pattern.test(data.model ?? ""))?.[1] ?? "standard",
    model: foreign ? undefined : data.model,
    effort: data.effort,
    maxOutputTokens: data.max_output_tokens,
    tools: [...new Set([...listed, ...(foreign ? TEAM_TOOLS : [])])].filter((tool) => !denied.includes(tool)),
    instructions: body,
  };
}

/** The roles that can be given tasks. */
export function cardsOf(roles: readonly Role[]): RoleCard[] {
  return roles
    .filter(({ name }) => !RESERVED_IDS.includes(name))
    .map(({ name, skills, tools }) => ({ name, skills, writes: tools.some((tool) => WRITING_TOOLS.includes(tool)) }));
}
