import type { Command } from "commander";
import { UserError } from "../../run/errors";
import { counted } from "../../run/views/wording";
import { applyProposal, reportWrites } from "../applying";
import { openCurrentRun, RUN_ARGUMENT } from "../current-project";
import { err, out, plain } from "../output";

export function addApplyCommands(program: Command): void {
  program
    .command("diff")
    .description("print the proposal as a patch")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      const patch = await (await openCurrentRun(id)).patch();
      if (patch.length === 0) err.say("This run proposes no change.");
      out.stream.write(out.stream.isTTY ? plain(Buffer.from(patch).toString()) : patch);
    });

  program
    .command("apply")
    .description("merge the proposal into the folder as it is now")
    .argument(...RUN_ARGUMENT)
    .option("--with-fixes", "take the reviewer's optional fixes too")
    .option("--branch <name>", "commit it to a new branch instead, one commit for each task")
    .action(async (id: string | undefined, options: { withFixes?: boolean; branch?: string }) => {
      const run = await openCurrentRun(id);
      if (options.branch === undefined) process.exitCode = await applyProposal(run, options, out);
      else if (options.withFixes)
        throw new UserError("A branch takes only the fixes that you have taken. Leave out --with-fixes.");
      else
        out.say(
          plain(
            `Made ${counted((await run.commitToBranch(options.branch)).commits, "commit")} on the branch ${options.branch}.`,
          ),
        );
    });

  program
    .command("undo")
    .description("take back what was applied, keeping your later edits")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      const undone = await (await openCurrentRun(id)).undo("all");
      process.exitCode = reportWrites(
        undone,
        { done: "Took back the changes to", nothing: "No applied change was left to take back." },
        out,
      );
    });
}
