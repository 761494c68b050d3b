import { errorMessage, UserError } from "../../run/errors";
import { type Definition, describeServer, listInputIds, resolveServer } from "../../tools/mcp/definition";
import { findPackagePrefix } from "../../workspace/monorepo/find-package";
import type { SignInHost } from "../api";
import { readConfig } from "./config";
import { readServers } from "./mcp-files";
import { openProjectWorkspace, type ProjectContext } from "./project-context";
import { loadGuidance } from "./run-inputs";

export async function listGrantedServers(project: ProjectContext): Promise<Definition[]> {
  const prefix = await findPackagePrefix(project.folder, project.env);
  const { roles } = await loadGuidance(project, await openProjectWorkspace(project, prefix));
  return readServers(project, readConfig(project, prefix), roles).definitions;
}

async function askForInputs(definition: Definition, host: SignInHost): Promise<void> {
  const inputs = new Map<string, string>();
  for (const id of listInputIds(definition)) {
    const value = (await host.askForInput(id, describeServer(definition)))?.trim();
    if (!value) throw new UserError(`No value was given for ${id}, so nothing was saved.`);
    inputs.set(id, value);
  }
  if (inputs.size > 0) await definition.login.save({ inputs: Object.fromEntries(inputs) });
}

export async function signIn(project: ProjectContext, name: string, host: SignInHost): Promise<boolean> {
  const definitions = await listGrantedServers(project);
  const definition = definitions.find((candidate) => candidate.name === name);
  if (!definition) throw new UserError(`No role is granted an MCP server "${name}". Grant it in the project's config.`);
  await askForInputs(definition, host);
  const hasInputs = listInputIds(definition).length > 0;
  const { launch } = resolveServer(definition, project.folder, project.env);
  if (launch.type === "stdio" || (hasInputs && Object.keys(launch.headers).length > 0)) return hasInputs;

  const { signInWithOAuth } = await import("../../tools/mcp/oauth");
  const wasNeeded = await signInWithOAuth(launch, host).catch((error: unknown) => {
    throw new UserError(`Signing in to ${name} failed: ${errorMessage(error)}`, { cause: error });
  });
  return wasNeeded || hasInputs;
}
