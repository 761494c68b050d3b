import { createInterface } from "node:readline";
import type { Command } from "commander";
import type { Hunk, ProposedFile, Run } from "../../engine/index";
import { UserError } from "../../run/errors";
import type { Choice } from "../../run/schema/revision";
import { currentReview } from "../../run/state/queries";
import { findingAsText } from "../../run/views/verdict-text";
import { counted } from "../../run/views/wording";
import { openCurrentRun, RUN_ARGUMENT } from "../current-project";
import { EXIT, out, plain } from "../output";

const CONTEXT_LINES = 3;
const HELP = "y accept, n reject, s leave undecided, a accept the rest of this file, d reject the rest of it, q quit";

type Ask = (question: string, keys: string) => Promise<string>;

function hunkLines({ baseLines }: ProposedFile, { baseLine, headLine, removed, added }: Hunk): string[] {
  const context = (from: number, to: number): string[] =>
    baseLines.slice(Math.max(0, from), to).map((line) => plain(` ${line}`));
  const end = baseLine + removed.length;
  return [
    out.paint("cyan", `@@ line ${headLine + 1} @@`),
    ...context(baseLine - CONTEXT_LINES, baseLine),
    ...removed.map((line) => out.paint("red", `-${line}`)),
    ...added.map((line) => out.paint("green", `+${line}`)),
    ...context(end, end + CONTEXT_LINES),
  ];
}

async function decide(run: Run, choice: Partial<Choice>): Promise<void> {
  const { conflicts } = await run.decide(choice);
  for (const { path, reason } of conflicts) out.say(out.paint("yellow", `Not applied to ${path}: ${reason}`));
  if (conflicts.length > 0) process.exitCode = EXIT.attention;
}

/** False if the user quit. */
async function reviewFile(run: Run, file: ProposedFile, ask: Ask): Promise<boolean> {
  const hunks = file.hunks.filter(({ state }) => state === "undecided");
  if (hunks.length === 0) return true;
  const remarks = [
    ...run.state.flags.filter(({ path }) => path === file.path).map(({ message }) => message),
    ...(currentReview(run.state)?.findings ?? []).filter(({ path }) => path === file.path).map(findingAsText),
  ];
  const facts = [file.kind, file.from && `from ${file.from}`, file.opaque, file.note].filter(Boolean).join(", ");
  out.say("", out.paint("bold", `${file.path} (${facts})`), ...remarks.map((remark) => out.paint("yellow", remark)));
  for (const [at, hunk] of hunks.entries()) {
    if (!file.opaque) out.say(...hunkLines(file, hunk));
    const key = await ask(`(${at + 1}/${hunks.length}) Accept this hunk`, "ynsadq");
    const ids = ("ad".includes(key) ? hunks.slice(at) : [hunk]).map(({ id }) => id);
    if ("ya".includes(key)) await decide(run, { accept: ids });
    if ("nd".includes(key)) await decide(run, { reject: ids });
    if ("adq".includes(key)) return key !== "q";
  }
  return true;
}

async function review(run: Run, ask: Ask): Promise<void> {
  const proposal = await run.proposal();
  if (!proposal) throw new UserError("This run has no proposal. Resume it, or start another.");
  for (const file of proposal.files) if (!(await reviewFile(run, file, ask))) return;
  for (const { finding: index, taken } of proposal.fixes) {
    const finding = currentReview(run.state)?.findings[index];
    if (taken || !finding?.fix) continue;
    out.say("", out.paint("bold", findingAsText(finding)));
    out.say(
      out.paint("red", finding.fix.old_text.replace(/^/gm, "-")),
      out.paint("green", finding.fix.new_text.replace(/^/gm, "+")),
    );
    const key = await ask("Take the reviewer's fix", "ynq");
    if (key === "q") return;
    if (key === "y") await decide(run, { fixes: [index] });
  }
}

export function addReviewCommand(program: Command): void {
  program
    .command("review")
    .description("accept or reject the proposal hunk by hunk")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => {
      const run = await openCurrentRun(id);
      const input = createInterface({ input: process.stdin, terminal: false });
      const lines = input[Symbol.asyncIterator]();
      const ask: Ask = async (question, keys) => {
        for (;;) {
          out.stream.write(out.paint("bold", `${question} [${[...keys].join(",")},?]? `));
          const line = await lines.next();
          if (!process.stdin.isTTY) out.say("");
          const key = line.done ? "q" : line.value.trim().toLowerCase().charAt(0);
          if (key && keys.includes(key)) return key;
          out.say(HELP);
        }
      };
      await review(run, ask).finally(() => input.close());
      const left =
        (await run.proposal())?.files.flatMap(({ hunks }) => hunks).filter(({ state }) => state === "undecided") ?? [];
      out.say(`${counted(left.length, "hunk")} left undecided.`);
    });
}
