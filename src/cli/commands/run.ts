import type { Command } from "commander";
import { readJson } from "../../engine/files";
import type { RunRequest } from "../../engine/index";
import { UserError } from "../../run/errors";
import { Plan } from "../../run/schema/plan";
import { type AttemptOptions, countAttempts, runAttempts } from "../attempts";
import { openCurrentProject, openCurrentProposal, openCurrentRun, RUN_ARGUMENT, RUN_OPTION } from "../current-project";
import { count, type DriveOptions, repeated, toSettings, withDriveOptions } from "../options";
import { findRunToFollow, type RequestOptions, readRequest, withRequest } from "../request";
import { driveToEnd, requireTerminalOrYes } from "../watching";
import { PlanFile } from "./plan";

type RunOptions = DriveOptions & RequestOptions & AttemptOptions & { plan?: string; solo?: boolean };

export function addRunCommands(program: Command): void {
  withDriveOptions(
    withRequest(program.command("run").description("answer a question, or build, check and review a change")),
  )
    .option("--plan <file>", "build a plan that `crewboard plan` wrote")
    .option("--solo", "no planner, and one worker: for small requests")
    .option("--attempts <n>", "whole attempts side by side, of which the best is proposed (1, at most 4)", count)
    .option("--attempt-model <id>", "the model of one attempt; repeatable", repeated)
    .action(async (words: string[], options: RunOptions) => {
      const asked = await readRequest(words, options);
      const filed = options.plan ? readJson(options.plan, PlanFile) : undefined;
      const text = asked.request || (filed?.request ?? filed?.summary ?? "");
      const hasAttempts = countAttempts(options) > 1 || options.attemptModel !== undefined;
      if (hasAttempts && !options.yes) throw new UserError("Nobody approves the plans of several attempts. Add --yes.");
      if (text.trim()) requireTerminalOrYes(options);
      const project = await openCurrentProject();
      const request: RunRequest = {
        ...asked,
        request: text,
        after: await findRunToFollow(project, options),
        solo: options.solo,
        plan: filed && Plan.parse(filed),
      };
      if (hasAttempts) process.exitCode = await runAttempts(project, request, options);
      else process.exitCode = await driveToEnd(await project.create(request, toSettings(options)), options);
    });

  withDriveOptions(program.command("resume").description("go on with a run, and retry its failed tasks"))
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined, options: DriveOptions) => {
      const run = await openCurrentRun(id);
      requireTerminalOrYes(options);
      process.exitCode = await driveToEnd(run, options, toSettings(options, run.state.settings));
    });

  withDriveOptions(program.command("revise").description("ask for changes to a proposal"))
    .argument("<comment>", "what should change")
    .option("--path <path>", "the file that the comment is about; its author then makes the change")
    .option("--line <n>", "the line in that file, as proposed", count)
    .option(...RUN_OPTION)
    .action(async (text: string, options: DriveOptions & { path?: string; line?: number; run?: string }) => {
      const run = await openCurrentProposal(options.run);
      requireTerminalOrYes(options);
      const settings = toSettings(options, run.state.settings);
      await run.requestChanges([
        { text, path: options.path?.replaceAll("\\", "/").replace(/^\.\//, ""), line: options.line },
      ]);
      process.exitCode = await driveToEnd(run, options, settings, false);
    });
}
