import * as z from "zod";
import { globFault } from "../glob";
import { LIMITS } from "../limits";

export const CONFIG_FILE = ".crewboard/config.json";

const command = z.string().trim().min(1);
const globs = z.array(
  z
    .string()
    .trim()
    .superRefine((glob, context) => {
      const fault = globFault(glob);
      if (fault) context.addIssue({ code: "custom", message: `"${glob}" ${fault}` });
    }),
);
const text = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
export const Variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), text, {
  error: ({ code }) => (code === "invalid_key" ? "a variable's name has only letters, digits and _" : undefined),
});
const host = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^(localhost|(\*\.)?[\w-]+(\.[\w-]+)+)(:\d+)?$/,
    "write a host as example.com, *.example.com or localhost:5432",
  );

const PASSING_ON = `Pass on a variable of yours as \${env:NAME}.`;
const texts = z.record(z.string(), text);

/** An entry of `.mcp.json` or `.vscode/mcp.json`. Their other fields mean nothing here. */
export const McpServer = z.object({
  type: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["stdio", "http", "streamable-http", "streamablehttp", "sse"]))
    .meta({ examples: ["stdio", "http", "sse"] })
    .optional()
    .describe('Needed only for "sse". By default, "stdio" with a command and "http" with a url.'),
  command: command.optional().describe("The server's program. It runs outside the sandbox, once you have agreed."),
  args: z.array(text).optional().describe("The program's arguments."),
  cwd: z.string().optional().describe("The program's folder. By default, the project's."),
  env: texts.optional().describe(`The program's variables. ${PASSING_ON}`),
  envFile: z.string().optional().describe("A file of further variables for the program, such as `.env`."),
  url: z.string().trim().optional().describe("The server's address."),
  headers: texts.optional().describe(`Sent with every request. ${PASSING_ON}`),
});
export type McpServer = z.infer<typeof McpServer>;

const GrantedServer = z.strictObject({
  ...McpServer.shape,
  roles: z.array(z.string().trim().toLowerCase()).default([]).describe("The roles that get this server's tools."),
  tools: z.array(z.string().trim()).default(["*"]).describe("The tools that those roles get. By default, all."),
  timeout_s: z
    .number()
    .positive()
    .max(LIMITS.commandSeconds)
    .optional()
    .describe("How long a call may go without an answer. By default, 60."),
});

export const ServiceSpec = z.union(
  [
    z
      .string()
      .trim()
      .toLowerCase()
      .pipe(z.enum(["postgres", "mysql", "redis"]))
      .meta({ examples: ["postgres", "mysql", "redis"] }),
    z.strictObject({
      name: z.string().describe("What agents are told that they have."),
      start: command.describe("Returns once the service is ready, leaving it in the background."),
      env: Variables.default({}).describe(
        "Variables for the command. $SERVICE_DIR, $SERVICE_PORT and $SERVICE_PASSWORD are filled in.",
      ),
    }),
  ],
  'expected "postgres", "mysql", "redis", or an object with "name" and "start"',
);
export type ServiceSpec = z.infer<typeof ServiceSpec>;

export function getServiceName(service: ServiceSpec): string {
  return typeof service === "string" ? service : service.name;
}

export const CheckSpec = z.strictObject({
  command,
  paths: globs.min(1).optional().describe("It is skipped for a change that touches none of these files."),
  independent: z
    .boolean()
    .optional()
    .describe("Whether it may run beside other independent checks, in the same folder."),
});
export type CheckSpec = z.infer<typeof CheckSpec>;

const Check = z
  .union([command, CheckSpec], 'expected a command, or an object with "command" and perhaps "paths" and "independent"')
  .transform((check): CheckSpec => (typeof check === "string" ? { command: check } : check));

/** A project's own settings. It may be a stranger's project, so nothing here can name a model, an address or a key. */
export const ProjectConfig = z.strictObject({
  $schema: z.string().optional(),
  setup: command.optional().describe("Installs packages and generates ignored code, in place of the plan's setup."),
  setup_inputs: globs.optional().describe("The files whose change makes setup necessary again. By default, any file."),
  checks: z.array(Check).optional().describe("Commands that must pass on the merged result, in place of the plan's."),
  services: z
    .array(ServiceSpec)
    .default([])
    .describe("Started inside the sandbox, afresh for each task and each check."),
  env: Variables.default({}).describe("Variables for commands and checks. Test values only: agents can read them."),
  hosts: z.array(host).default([]).describe("Hosts that commands and fetch_url may reach, once you have agreed."),
  unix_sockets: z.boolean().optional().describe("Has no effect: commands may always use Unix sockets of their own."),
  protected: globs.default([]).describe("Files that no agent may change."),
  mcp: z
    .record(z.string(), GrantedServer)
    .default({})
    .describe("MCP servers by name. One with no command or url grants a server of .mcp.json or .vscode/mcp.json."),
});
export type ProjectConfig = z.infer<typeof ProjectConfig>;
