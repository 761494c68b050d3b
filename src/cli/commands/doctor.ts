import type { Command } from "commander";
import { openCurrentProject } from "../current-project";
import { type ModelOptions, toSettings, withModelOptions } from "../options";
import { EXIT, out, plain, printJson } from "../output";

export function addDoctorCommand(program: Command): void {
  withModelOptions(program.command("doctor").description("test git, the sandbox and the model's settings"))
    .option("--temporal <address>", "test the workers behind this Temporal server, in place of the sandbox")
    .option("--queue <name>", "the queue that they serve (crewboard)")
    .option("--json", "one JSON object per line")
    .action(async (options: ModelOptions & { json?: boolean }) => {
      const findings = await (await openCurrentProject()).doctor(toSettings(options));
      for (const finding of findings) {
        const { ok, subject, detail } = finding;
        if (options.json) printJson(finding);
        else out.say(`${ok ? out.paint("green", "ok  ") : out.paint("red", "FAIL")} ${plain(`${subject}: ${detail}`)}`);
      }
      process.exitCode = findings.every(({ ok }) => ok) ? EXIT.ok : EXIT.usage;
    });
}
