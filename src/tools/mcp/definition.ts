import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { readProxySettings, toProxyVariables } from "../../network/proxy";
import { UserError } from "../../run/errors";
import type { McpServer } from "../../run/schema/config";
import { CERTIFICATE_VARIABLES } from "../../sandbox/host/certificates";
import type { LoginFile } from "../../store/logins";
import { decode } from "../../text/encoding";
import { toLf } from "../../text/lines";

/** A server as a file of the project describes it. */
export interface Definition {
  name: string;
  file: string;
  server: McpServer;
  login: LoginFile;
}

export type Launch =
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: "http" | "sse"; url: URL; headers: Record<string, string>; login: LoginFile };

export interface Resolved {
  launch: Launch;
  /** The user's variables that it is given. */
  variables: Map<string, string>;
  /** The values in it that look like credentials. */
  secrets: string[];
}

const PLACEHOLDER = /\$\{([^}]*)\}/g;
const INPUT = "input:";
/** An input of this length is taken for a credential, whatever it is called. */
const LONG_INPUT = 16;
const VARIABLE = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;
const CREDENTIAL = /key|token|secret|passw|auth|credential/i;
/** What follows a credential's name, as an option or in an address, or a login's colon. */
const INLINE_CREDENTIAL = /(?<=(?:key|token|secret|password)[= ])[\w.+/=~-]{8,}|(?<=:\/\/[^\s/:]*:)[^\s/@$]+(?=@)/gi;

function mapValues(values: Record<string, string> = {}, change: (value: string) => string): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));
}

/** Credentials that are written out in the file, as they often are in one that git ignores. */
function findLiteralSecrets({ args = [], url = "", env, headers }: McpServer): string[] {
  const settings = Object.entries({ ...env, ...headers });
  const named = settings.flatMap(([name, value]) =>
    CREDENTIAL.test(name) ? (value.replace(PLACEHOLDER, " ").match(/[\w.+/=~-]{8,}/g) ?? []) : [],
  );
  const inline = [args.join(" "), url, ...settings.map(([, value]) => value)].join("\n").match(INLINE_CREDENTIAL);
  return [...named, ...(inline ?? [])];
}

function readEnvFile(path: string): Record<string, string> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UserError(`its envFile, ${path}, is not there`);
  const variables = parseEnv(toLf(decode(readFileSync(path)) ?? ""));
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, String(value)]));
}

/** A server that `npx` or `uvx` starts is downloaded first. */
function readNetworkVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  return { ...toProxyVariables(readProxySettings(env)), ...Object.fromEntries(certificates) };
}

/** Fills in the placeholders. Throws a `UserError` that says why the server cannot be used. */
export function resolveServer(definition: Definition, folder: string, env: NodeJS.ProcessEnv): Resolved {
  const { server, login } = definition;
  const inputs = new Map(Object.entries(login.read().inputs ?? {}));
  const editorVariables = new Map([
    ["workspaceFolder", folder],
    ["workspaceFolderBasename", basename(folder)],
    ["userHome", env.HOME ?? homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  const variables = new Map<string, string>();
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (written, inner: string) => {
      const known = editorVariables.get(inner);
      if (known) return known;
      if (inner.startsWith(INPUT)) {
        const input = inputs.get(inner.slice(INPUT.length));
        if (input === undefined) throw new UserError(`it needs ${written}; ${adviseSignIn(definition)}`);
        return input;
      }
      const [, name, fallback] = VARIABLE.exec(inner) ?? [];
      if (!name) throw new UserError(`${written} is not supported; set a variable, and write \${env:NAME}`);
      const value = env[name] || fallback;
      if (value === undefined) throw new UserError(`it needs the variable ${name}, which is not set`);
      if (env[name]) variables.set(name, value);
      return value;
    });

  const fileVariables = server.envFile ? readEnvFile(resolve(folder, fill(server.envFile))) : {};

  function toLaunch({ command, args = [], cwd = ".", url, type, headers }: McpServer): Launch {
    if (command && url) throw new UserError('it has both a "command" and a "url"; keep one');
    if (command) {
      return {
        type: "stdio",
        command: fill(command),
        args: args.map(fill),
        cwd: resolve(folder, fill(cwd)),
        env: { ...readNetworkVariables(env), ...fileVariables, ...mapValues(server.env, fill) },
      };
    }
    if (!url) throw new UserError('it needs a "command" or a "url"');
    if (!/^https?:\/\//i.test(fill(url)) || !URL.canParse(fill(url)))
      throw new UserError('its "url" must be a whole http:// or https:// address');
    return { type: type === "sse" ? "sse" : "http", url: new URL(fill(url)), headers: mapValues(headers, fill), login };
  }

  const launch = toLaunch(server);
  const typed = [...inputs].flatMap(([id, value]) => (CREDENTIAL.test(id) || value.length >= LONG_INPUT ? value : []));
  const given = [...variables, ...Object.entries(fileVariables)].flatMap(([name, value]) =>
    CREDENTIAL.test(name) ? value : [],
  );
  const proxyPasswords = findLiteralSecrets({ env: readNetworkVariables(env) });
  return { launch, variables, secrets: [...given, ...typed, ...proxyPasswords, ...findLiteralSecrets(server)] };
}

export function listInputIds({ server }: Definition): string[] {
  const placeholders = [...JSON.stringify(server).matchAll(PLACEHOLDER)].map(([, inner = ""]) => inner);
  return [
    ...new Set(placeholders.filter((inner) => inner.startsWith(INPUT)).map((inner) => inner.slice(INPUT.length))),
  ];
}

export function adviseSignIn({ name }: Pick<Definition, "name">): string {
  return `run \`crewboard login ${name}\`, or “Crewboard: Sign In to MCP Server”`;
}

export function unusable({ name, file }: Pick<Definition, "name" | "file">, cause: string): string {
  return `The MCP server "${name}" in ${file} cannot be used: ${cause}.`;
}

export function definitionFault(definition: Definition, folder: string, env: NodeJS.ProcessEnv): string | undefined {
  try {
    resolveServer(definition, folder, env);
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return unusable(definition, error.message);
    throw error;
  }
}

/** What the user agrees to. It is journalled, so credentials are left out, and the digest stands for them. */
export function describeServer({ server }: Definition): string {
  const { type, command, args, cwd, env, envFile, url, headers } = server;
  const exact = JSON.stringify({ type, command, args, cwd, env, envFile, url, headers }, null, 1).replace(/\n */g, " ");
  const shown = findLiteralSecrets(server).reduce((text, secret) => text.replaceAll(secret, "[secret]"), exact);
  return shown === exact ? exact : `${shown} (${createHash("sha256").update(exact).digest("hex").slice(0, 32)})`;
}
