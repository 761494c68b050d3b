import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Command } from "commander";
import type { Run } from "../../engine/index";
import { UserError } from "../../run/errors";
import { describeProgress } from "../../run/views/choice-text";
import { counted } from "../../run/views/wording";
import { applyProposal, undoAll, withoutInterruption } from "../applying";
import { offerChecks, runChecks } from "../checking";
import {
  nameOpenProposal,
  openCurrentProposal,
  openProposingRun,
  openWithoutWarning,
  RUN_ARGUMENT,
} from "../current-project";
import { EXIT, err, out, plain } from "../output";
import { holdingSignals } from "../signals";

/** After a crash, the same command finishes what was cut off, and the opposite one takes it back. */
async function recoverThen(
  id: string | undefined,
  action: "apply" | "undo",
  next: (run: Run) => Promise<number>,
): Promise<number> {
  const project = await openWithoutWarning();
  const run = await openProposingRun(project, id);
  const interrupted = await project.interruptedWrite();
  if (interrupted?.run !== run.id) return next(run);
  const finishes = interrupted.action === action;
  const code = await withoutInterruption(async () => {
    await run.recover(finishes ? "finish" : "roll_back");
    out.say(plain(`${describeProgress(interrupted)} It is now ${finishes ? "finished" : "taken back"}.`));
    return EXIT.ok;
  });
  return code === EXIT.ok ? next(run) : code;
}

async function commitToBranch(run: Run, branch: string): Promise<number> {
  const { commits } = await run.commitToBranch(branch);
  out.say(plain(`Made ${counted(commits, "commit")} on the branch ${branch}.`));
  const choice = await run.choice(branch);
  return choice ? offerChecks(run, choice, out, branch) : EXIT.ok;
}

/** Ctrl+C is the shell's to handle, and the copy is given back however the shell ends. */
function openShell(run: Run): Promise<number> {
  return holdingSignals(async () => {
    const copy = await run.checkOutChosen();
    try {
      err.say(
        plain(`This shell is in a copy that holds the proposal, less what you rejected: ${copy.folder}`),
        err.paint("yellow", "Commands here are not sandboxed. Edits are thrown away when you exit."),
      );
      const shell = process.env.SHELL ?? process.env.ComSpec ?? "sh";
      const [code] = await once(spawn(shell, { cwd: copy.folder, stdio: "inherit" }), "exit");
      return code ?? EXIT.interrupted;
    } finally {
      await copy.release();
    }
  });
}

export function addApplyCommands(program: Command): void {
  program
    .command("diff")
    .description("print the proposal as a patch")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      const run = await openCurrentProposal(id);
      const patch = await run.patch();
      if (patch.length === 0) {
        err.say("This run proposes no change.");
        await nameOpenProposal(run, "diff");
      }
      out.stream.write(out.stream.isTTY ? plain(Buffer.from(patch).toString()) : patch);
    });

  program
    .command("apply")
    .description("merge the proposal into the folder as it is now")
    .argument(...RUN_ARGUMENT)
    .option("--with-fixes", "take the reviewer's optional fixes too")
    .option("--branch <name>", "commit it to a new branch instead, one commit for each task")
    .action(async (id: string | undefined, options: { withFixes?: boolean; branch?: string }) => {
      const { branch, withFixes } = options;
      if (branch !== undefined && withFixes)
        throw new UserError("A branch takes only the fixes that you have taken. Leave out --with-fixes.");
      if (branch !== undefined) process.exitCode = await commitToBranch(await openCurrentProposal(id), branch);
      else process.exitCode = await recoverThen(id, "apply", (run) => applyProposal(run, options, out));
    });

  program
    .command("undo")
    .description("take back what was applied, keeping your later edits")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      process.exitCode = await recoverThen(id, "undo", (run) => undoAll(run, out));
    });

  program
    .command("check")
    .description("run the checks on your folder as it is now, with the hunks that you have not rejected")
    .argument(...RUN_ARGUMENT)
    .option("--branch <name>", "run them on this branch instead")
    .option("--no-sandbox", "run commands unconfined")
    .action(async (id: string | undefined, { branch, sandbox }: { branch?: string; sandbox: boolean }) => {
      process.exitCode = (await runChecks(await openCurrentProposal(id), { sandbox }, out, branch)).code;
    });

  program
    .command("try")
    .description("open a shell in a copy that holds the proposal, less what you rejected")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      process.exitCode = await openShell(await openCurrentProposal(id));
    });
}
