import type { Command } from "commander";
import { openCurrentProject } from "../current-project";
import { type DriveOptions, toSettings, withSettingOptions } from "../options";
import { driveToEnd } from "../watching";

export function addCritiqueCommand(program: Command): void {
  withSettingOptions(program.command("critique").description("have the reviewer go over your own changes"))
    .argument("[ref]", "a branch or commit that your changes follow (default: your last commit)")
    .option("-y, --yes", "tell a reviewer that asks that nobody is there")
    .option("--json", "print one JSON event per line, and the result last")
    .action(async (ref: string | undefined, given: DriveOptions) => {
      const options = { ...given, yes: given.yes || !process.stdin.isTTY };
      const request = ref === undefined ? "Review my uncommitted changes" : `Review my changes since ${ref}`;
      const project = await openCurrentProject();
      const run = await project.create({ request, purpose: { kind: "critique", ref } }, toSettings(options));
      process.exitCode = await driveToEnd(run, options);
    });
}
