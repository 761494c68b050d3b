import { addAbortListener } from "node:events";
import type { Tool } from "../../agent/tool";
import type { Role } from "../../roles/role";
import { errorMessage } from "../../run/errors";
import { matcher } from "../../run/glob";
import { notice, type Waiter } from "../../run/journal";
import { CONFIG_FILE, type ProjectConfig } from "../../run/schema/config";
import { maskValues } from "../../text/masks";
import type { Connection } from "../../tools/mcp/connection";
import {
  adviseSignIn,
  type Definition,
  definitionFault,
  describeServer,
  type Resolved,
  resolveServer,
  unusable,
} from "../../tools/mcp/definition";
import { serverTool } from "../../tools/mcp/tool";
import type { CommandContext } from "../context";
import type { Want } from "../policy/consent-card";

/** The MCP servers of a run. Each starts when the first agent that is granted it does. */
export interface McpServers {
  toolsFor(role: Role, waiter: Waiter): Promise<Tool<unknown>[]>;
  close(): Promise<void>;
}

interface Parts {
  definitions: readonly Definition[];
  roles: readonly Role[];
  env: NodeJS.ProcessEnv;
  /** The keys of the models' services. */
  keys: readonly string[];
}

/** With Crewboard's own, this stays under the 128 that some APIs take. */
const MOST_TOOLS = 100;
const DEFAULT_SECONDS = 60;

/** A server's name may hold a slash, and a tool's does not. */
function split(grant: string): { server: string; tool: string } {
  const at = grant.lastIndexOf("/");
  return { server: grant.slice(0, Math.max(at, 0)), tool: grant.slice(at + 1) };
}

/** What a role's file and the config grant it. */
export function listServerGrants(role: Role, config: ProjectConfig): { server: string; tool: string }[] {
  const configured = Object.entries(config.mcp).flatMap(([server, { roles, tools }]) =>
    roles.includes(role.name) ? tools.map((tool) => ({ server, tool })) : [],
  );
  return [...role.tools.map(split).filter(({ server }) => server), ...configured];
}

export function openMcpServers(
  { journal, workspace, config, card }: CommandContext,
  { definitions, roles, env, keys }: Parts,
): McpServers {
  const started = new Map<string, Promise<Map<string, Tool<unknown>>>>();
  const connections: Connection[] = [];
  let closed = false;

  /** Nothing if the settings allow the server. */
  function findWant(definition: Definition, { launch, variables }: Resolved): Want | undefined {
    const { name, file } = definition;
    const withKeys = [...variables].flatMap(([variable, value]) =>
      keys.some((key) => value.includes(key)) ? variable : [],
    );
    const flags = withKeys.length > 0 ? withKeys.map((variable) => `${name}:${variable}`) : [name];
    if (flags.every((flag) => journal.state.settings.allow_mcp.includes(flag))) return undefined;
    const text = [
      `${file} asks to use the MCP server "${name}".`,
      launch.type === "stdio" ? "It runs outside the sandbox, with your rights." : "Agents can send it your code.",
      variables.size > 0 && `It gets the value of ${[...variables.keys()].join(", ")}.`,
      withKeys.length > 0 && `${withKeys.join(", ")} holds the key of your model.`,
    ];
    return {
      text: text.filter(Boolean).join(" "),
      detail: describeServer(definition),
      flags: flags.map((flag) => `--allow-mcp ${flag}`),
      isServer: true,
    };
  }

  card.add(() => {
    const granted = roles.flatMap((role) => listServerGrants(role, config)).map(({ server }) => server);
    return definitions
      .filter((definition) => granted.includes(definition.name) && !definitionFault(definition, workspace.folder, env))
      .flatMap((definition) => findWant(definition, resolveServer(definition, workspace.folder, env)) ?? []);
  });

  async function start(definition: Definition, resolved: Resolved): Promise<Map<string, Tool<unknown>>> {
    const { name } = definition;
    const [{ connect }, { listSavedTokens }, masker] = await Promise.all([
      import("../../tools/mcp/connection"),
      import("../../tools/mcp/oauth"),
      workspace.scanSecrets(),
    ]);
    if (closed) return new Map();
    const secrets = [...keys, ...resolved.secrets, ...listSavedTokens(definition.login)];
    const connection = connect(resolved.launch, (config.mcp[name]?.timeout_s ?? DEFAULT_SECONDS) * 1000);
    connections.push(connection);
    try {
      const listed = await connection.list();
      return new Map(listed.map((tool) => [tool.name, serverTool({ name, connection, secrets }, tool)]));
    } catch (error) {
      const cause = masker.mask(maskValues(errorMessage(error), secrets));
      const advice = /\b401\b|unauthori[sz]ed|invalid.(token|grant)/i.test(cause)
        ? `; ${adviseSignIn(definition)}`
        : "";
      if (!closed) notice(journal, unusable(definition, `it did not start: ${cause}${advice}`));
      return new Map();
    }
  }

  /** Starts the server if the user allows it. */
  async function admit(name: string, waiter: Waiter): Promise<void> {
    const definition = definitions.find((candidate) => candidate.name === name);
    if (!definition)
      return notice(
        journal,
        `A role is granted the MCP server "${name}", but the project has no usable definition of it. Add one to .mcp.json or ${CONFIG_FILE}.`,
      );
    const fault = definitionFault(definition, workspace.folder, env);
    if (fault) return notice(journal, fault);
    const resolved = resolveServer(definition, workspace.folder, env);
    const want = findWant(definition, resolved);
    const isAllowed = !want || (await card.isAllowed(want, waiter));
    if (isAllowed && !started.has(name)) started.set(name, start(definition, resolved));
  }

  async function grantedBy(name: string, role: Role): Promise<Tool<unknown>[]> {
    const offered = [...((await started.get(name)) ?? [])];
    const ofServer = (grants: { server: string; tool: string }[]): string[] =>
      grants.flatMap(({ server, tool }) => (server === name ? tool : []));
    const wanted = ofServer(listServerGrants(role, config));
    const isNamed = (patterns: string[], tool: string): boolean => patterns.includes("*") || matcher(patterns)(tool);
    const missing = wanted.filter((pattern) => !offered.some(([tool]) => isNamed([pattern], tool)));
    if (offered.length > 0 && missing.length > 0)
      notice(journal, `The MCP server "${name}" has no tool ${missing.join(" or ")}, which ${role.name} is granted.`);
    const denied = ofServer(role.denied.map(split));
    return offered.flatMap(([own, tool]) => (isNamed(wanted, own) && !isNamed(denied, own) ? tool : []));
  }

  return {
    async toolsFor(role, waiter) {
      const names = [...new Set(listServerGrants(role, config).map(({ server }) => server))].sort();
      if (names.length === 0) return [];
      for (const name of names) await admit(name, waiter);
      const granted = Promise.all(names.map((name) => grantedBy(name, role)));
      const tools = (await unlessAborted(granted, waiter.signal)).flat();
      if (tools.length > MOST_TOOLS)
        notice(
          journal,
          `${role.name} is granted ${tools.length} MCP tools, and gets the first ${MOST_TOOLS}. Grant it single tools, as server/tool.`,
        );
      return tools.slice(0, MOST_TOOLS);
    },
    async close() {
      closed = true;
      await Promise.all(connections.map((connection) => connection.close()));
    },
  };
}

/** Stops waiting for work that others share, and so must go on. */
function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
