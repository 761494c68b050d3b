import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Role } from "../../roles/role";
import { UserError } from "../../run/errors";
import { CONFIG_FILE, McpServer, type ProjectConfig } from "../../run/schema/config";
import { describeFaults } from "../../run/schema/parse";
import { openLoginFile } from "../../store/logins";
import { listServerGrants } from "../../team/agents/mcp-servers";
import { type Definition, unusable } from "../../tools/mcp/definition";
import type { ProjectContext } from "./project-context";
import { readJson } from "./user-files";

/** Of two servers with one name, the later file's counts, and the config's before both. */
const FILES = [".vscode/mcp.json", ".mcp.json"];

const entries = z.record(z.string(), z.unknown()).optional();
/** People copy entries between the two files, and the key around them too. */
const ServerFile = z.object({ servers: entries, mcpServers: entries });

/** The MCP servers that some role is granted. The files serve other tools too, so a fault in them stops no run. */
export function readServers(
  { folder, dir }: ProjectContext,
  config: ProjectConfig,
  roles: readonly Role[],
): { definitions: Definition[]; faults: string[] } {
  const granted = new Set(roles.flatMap((role) => listServerGrants(role, config)).map(({ server }) => server));
  const found = new Map<string, { file: string; entry: unknown }>();
  const faults: string[] = [];
  for (const file of granted.size > 0 ? FILES.filter((path) => existsSync(join(folder, path))) : []) {
    try {
      const { servers, mcpServers } = readJson(join(folder, file), ServerFile, file);
      for (const [name, entry] of Object.entries({ ...servers, ...mcpServers })) found.set(name, { file, entry });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push(`A file of MCP servers was not loaded. ${error.message}`);
    }
  }
  for (const [name, entry] of Object.entries(config.mcp)) {
    if (entry.command || entry.url) found.set(name, { file: CONFIG_FILE, entry });
    const unknown = entry.roles.filter((wanted) => !roles.some((role) => role.name === wanted));
    if (unknown.length > 0)
      faults.push(`${CONFIG_FILE} grants "${name}" to ${unknown.join(", ")}, but there is no such role.`);
  }
  const definitions = [...found].flatMap(([name, { file, entry }]) => {
    if (!granted.has(name)) return [];
    const parsed = McpServer.safeParse(entry);
    if (parsed.success) return { name, file, server: parsed.data, login: openLoginFile(dir, parsed.data) };
    faults.push(unusable({ name, file }, describeFaults(parsed.error)));
    return [];
  });
  return { definitions, faults };
}
