import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import * as z from "zod";
import { UserError } from "../../run/errors";
import { Plan } from "../../run/schema/plan";
import { openCurrentProject } from "../current-project";
import { type ModelOptions, toSettings, withModelOptions } from "../options";
import { EXIT, err, out, plain } from "../output";
import { findRunToFollow, type RequestOptions, readRequest, withRequest } from "../request";
import { summaryLines } from "../summary";
import { watch } from "../watching";

/** A misspelt field would silently drop a dependency or a check, so it is refused. */
export const PlanFile = Plan.extend({
  request: z.string().optional(),
  tasks: z.array(Plan.shape.tasks.element.strict()),
}).strict();

export function addPlanCommand(program: Command): void {
  withModelOptions(withRequest(program.command("plan").description("write a plan to edit, for `run --plan`")))
    .option("-o, --out <file>", "where to write it (default: stdout)")
    .option("-y, --yes", "tell a planner that asks that nobody is there")
    .action(async (words: string[], options: ModelOptions & RequestOptions & { out?: string; yes?: boolean }) => {
      if (options.out && existsSync(options.out))
        throw new UserError(`${options.out} exists already. Name another file.`);
      if (options.out && !existsSync(dirname(options.out)))
        throw new UserError(`There is no folder ${dirname(options.out)}. Make it, or name another file.`);
      const unattended = options.yes || !process.stdin.isTTY;
      const project = await openCurrentProject();
      const after = await findRunToFollow(project, options);
      const run = await project.create(
        { ...(await readRequest(words, options)), after, purpose: { kind: "plan" } },
        {
          ...toSettings(options),
          unattended,
        },
      );
      const { state } = run;
      run.subscribe({
        onEvent({ type }) {
          if (type === "plan_proposed") void run.stop();
        },
      });
      const interrupted = await watch(run, {}, { asks: !unattended });
      if (!state.plan) {
        err.say(...summaryLines(state, undefined, err));
        process.exitCode = interrupted ? EXIT.interrupted : state.status === "paused" ? EXIT.attention : EXIT.failed;
        return;
      }
      const text = `${JSON.stringify({ request: state.request, ...state.plan }, null, 2)}\n`;
      if (options.out) writeFileSync(options.out, text);
      else out.stream.write(text);
      err.say(plain(`Edit the plan, then build it with \`crewboard run --plan ${options.out ?? "FILE"}\`.`));
    });
}
