import * as z from "zod";
import { globFault } from "./glob";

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
const variables = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/),
  z.union([z.string(), z.number(), z.boolean()]).transform(String),
);

/** A project's own settings. It may be a stranger's project, so nothing here can name a model, an address or a key. */
export const ProjectConfig = z.strictObject({
  $schema: z.string().optional(),
  setup: command.optional().describe("Installs packages and generates ignored code, in place of the plan's setup."),
  setup_inputs: globs.optional().describe("The files whose change makes setup necessary again. By default, any file."),
  checks: z.array(command).optional().describe("Commands that must pass on the merged result, in place of the plan's."),
  services: z
    .array(
      z.union([
        z
          .string()
          .trim()
          .toLowerCase()
          .pipe(z.enum(["postgres"]))
          .meta({ examples: ["postgres"] }),
        z.strictObject({
          name: z.string(),
          start: command.describe("Returns once the service is ready, leaving it in the background."),
          env: variables.default({}),
        }),
      ]),
    )
    .default([])
    .describe("Started afresh inside the sandbox of every command."),
  env: variables.default({}).describe("Variables for commands and checks. Test values only: agents can read them."),
  hosts: z
    .array(z.string().trim().toLowerCase())
    .default([])
    .describe("Hosts that commands may reach, once you have agreed."),
  protected: globs.default([]).describe("Files that no agent may change."),
});
export type ProjectConfig = z.infer<typeof ProjectConfig>;
