import { existsSync } from "node:fs";
import { join } from "node:path";
import { rebaseGlob } from "../../run/glob";
import { listWaysUp } from "../../run/package-paths";
import { CONFIG_FILE, getServiceName, ProjectConfig } from "../../run/schema/config";
import type { ProjectContext } from "./project-context";
import { readJson } from "./user-files";

function readConfigFile(folder: string, path: string): ProjectConfig {
  const file = join(folder, path);
  return existsSync(file) ? readJson(file, ProjectConfig, path) : ProjectConfig.parse({});
}

/**
 * A monorepo's package also gets what the root's config says of the whole repository. The root's setup, checks and
 * MCP servers are commands for the root's own folder, so it does not get those.
 */
export function readConfig({ folder }: ProjectContext, prefix = ""): ProjectConfig {
  const own = readConfigFile(folder, CONFIG_FILE);
  const [wayToTop] = listWaysUp(prefix);
  if (wayToTop === undefined) return own;
  const root = readConfigFile(folder, wayToTop + CONFIG_FILE);
  const ownServices = own.services.map(getServiceName);
  return {
    ...own,
    services: [...own.services, ...root.services.filter((service) => !ownServices.includes(getServiceName(service)))],
    env: { ...root.env, ...own.env },
    hosts: [...new Set([...own.hosts, ...root.hosts])],
    protected: [...own.protected, ...root.protected.flatMap((glob) => rebaseGlob(glob, prefix))],
  };
}
