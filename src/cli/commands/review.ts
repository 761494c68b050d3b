import { createInterface } from "node:readline";
import type { Command } from "commander";
import type { Hunk, Proposal, ProposedFile, Run } from "../../engine/index";
import { UserError } from "../../run/errors";
import type { Choice } from "../../run/schema/revision";
import { currentReview } from "../../run/state/queries";
import { describeStale } from "../../run/views/choice-text";
import { listDecisions } from "../../run/views/hunk-groups";
import { findingAsText } from "../../run/views/verdict-text";
import { counted } from "../../run/views/wording";
import { reportNextSteps, withoutInterruption } from "../applying";
import { openCurrentProposal, RUN_ARGUMENT } from "../current-project";
import { EXIT, indented, out, plain } from "../output";

const CONTEXT_LINES = 3;
const KEYS: Record<string, string> = {
  y: "accept",
  n: "reject",
  s: "leave undecided",
  p: "split into its parts",
  m: "I have merged it by hand",
  a: "accept the rest of this file",
  d: "reject the rest of it",
  q: "quit",
};

type Ask = (question: string, keys: string) => Promise<string>;

interface Session {
  run: Run;
  proposal: Proposal;
  ask: Ask;
  /** The hunks that have not been put to the user yet, in reading order. */
  open: Set<Hunk>;
  split: Set<string>;
  conflicts: Set<string>;
}

/** Hunks of one file. The lines between two that lie close together are shown once. */
function hunkLines({ baseLines }: ProposedFile, hunks: Hunk[]): string[] {
  const context = (from: number, to: number): string[] => baseLines.slice(from, to).map((line) => plain(` ${line}`));
  const lines: string[] = [];
  let shownTo: number | undefined;
  for (const [index, { baseLine, headLine, removed, added }] of hunks.entries()) {
    const start = Math.max(baseLine - CONTEXT_LINES, shownTo ?? 0);
    const end = baseLine + removed.length;
    if (start !== shownTo) lines.push(out.paint("cyan", `@@ line ${headLine + 1} @@`));
    shownTo = Math.min(end + CONTEXT_LINES, hunks[index + 1]?.baseLine ?? baseLines.length);
    const changed = [
      ...removed.map((line) => out.paint("red", `-${line}`)),
      ...added.map((line) => out.paint("green", `+${line}`)),
    ];
    lines.push([...context(start, baseLine), ...changed, ...context(end, shownTo)].join("\n"));
  }
  return lines;
}

/** False if Ctrl+C was pressed meanwhile. */
async function decide(run: Run, choice: Partial<Choice>): Promise<boolean> {
  const code = await withoutInterruption(async () => {
    const { conflicts } = await run.decide(choice);
    for (const { path, reason } of conflicts) out.say(out.paint("yellow", `Not applied to ${path}: ${reason}`));
    return conflicts.length > 0 ? EXIT.attention : EXIT.ok;
  });
  if (code !== EXIT.ok) process.exitCode = code;
  return code !== EXIT.interrupted;
}

function showHeading({ state }: Run, file: ProposedFile): void {
  const remarks = [
    ...state.flags.filter(({ path }) => path === file.path).map(({ message }) => message),
    ...(currentReview(state)?.findings ?? []).filter(({ path }) => path === file.path).map(findingAsText),
  ];
  const facts = [file.kind, file.from && `from ${file.from}`, file.opaque, file.note, file.generated && "generated"];
  const heading = out.paint("bold", `${file.path} (${facts.filter(Boolean).join(", ")})`);
  out.say("", heading, ...remarks.map((remark) => out.paint("yellow", remark)));
}

function showDecision({ run, proposal }: Session, current: ProposedFile, hunks: Hunk[]): void {
  for (const file of new Set([current, ...proposal.files])) {
    const own = file.hunks.filter((hunk) => hunks.includes(hunk));
    if (own.length === 0) continue;
    if (file !== current) showHeading(run, file);
    const isFolded = file.generated && hunks.length > 1;
    if (isFolded) out.say(out.paint("dim", `${counted(own.length, "hunk")} folded. Split the change to read them.`));
    else if (!file.opaque) out.say(...hunkLines(file, own));
  }
}

/** False if the user quit. */
async function reviewFile(session: Session, file: ProposedFile): Promise<boolean> {
  const { run, ask, open, split, conflicts } = session;
  const listOpen = (): [Hunk, ...Hunk[]][] =>
    listDecisions([...open], split).filter((hunks) => hunks.some((hunk) => file.hunks.includes(hunk)));
  if (listOpen().length > 0) showHeading(run, file);
  let done = 0;
  for (let decisions = listOpen(); decisions[0]; decisions = listOpen()) {
    const [hunks] = decisions;
    showDecision(session, file, hunks);
    const inConflict = hunks.some(({ id }) => conflicts.has(id));
    if (inConflict) out.say(out.paint("yellow", "This conflicts with your own edits."));
    const keys = `yns${hunks.length > 1 ? "p" : ""}${inConflict ? "m" : ""}adq`;
    const key = await ask(`(${done + 1}/${done + decisions.length}) Accept this change`, keys);
    if (key === "q") return false;
    if (key === "p") {
      split.add(hunks[0].group);
      continue;
    }
    const chosen = "ad".includes(key) ? decisions.flat() : hunks;
    const ids = chosen.map(({ id }) => id);
    for (const hunk of chosen) open.delete(hunk);
    done++;
    if (key === "s") continue;
    const resolve = key === "m" ? ids.filter((id) => conflicts.has(id)) : [];
    if (!(await decide(run, "nd".includes(key) ? { reject: ids } : { accept: ids, resolve }))) return false;
  }
  return true;
}

async function reviewFixes({ run, ask }: Session): Promise<void> {
  for (const { finding: index, taken, onRejected, flags = [] } of (await run.proposal())?.fixes ?? []) {
    const finding = currentReview(run.state)?.findings[index];
    if (taken || !finding?.fix) continue;
    out.say(
      "",
      out.paint("bold", findingAsText(finding)),
      ...flags.map(({ message }) => out.paint("yellow", message)),
      out.paint("red", finding.fix.old_text.replace(/^/gm, "-")),
      out.paint("green", finding.fix.new_text.replace(/^/gm, "+")),
    );
    const question = `Take the reviewer's fix${onRejected ? ", and the change under it that you rejected" : ""}`;
    const key = await ask(question, "ynsq");
    if (key === "q") return;
    if (key === "y" && !(await decide(run, { fixes: [index] }))) return;
  }
}

function showIntroduction({ tour, comments, withdrawn }: Proposal): void {
  for (const [index, { title, why, paths }] of tour.length > 1 ? tour.entries() : [])
    out.say(
      out.paint("bold", `${index + 1}. ${title} (${counted(paths.length, "file")})`),
      ...(why ? [indented(why)] : []),
    );
  for (const { text, answer } of comments)
    out.say("", plain(`You: ${text}`), ...(answer ? [plain(`${answer.task}: ${answer.text}`)] : []));
  for (const { path, patch, why } of withdrawn) {
    const reason = why === "conflict" ? "it no longer fitted your file" : "the team took it out";
    out.say("", out.paint("yellow", `Withdrawn from ${path}, because ${reason}:`), indented(patch));
  }
}

async function review(run: Run, ask: Ask): Promise<void> {
  const proposal = await run.proposal();
  if (!proposal) throw new UserError("This run has no proposal. Resume it, or start another.");
  showIntroduction(proposal);
  const byPath = new Map(proposal.files.map((file) => [file.path, file]));
  const inOrder = proposal.tour.flatMap(({ paths }) => paths.flatMap((path) => byPath.get(path) ?? []));
  const files = inOrder.toSorted((a, b) => Number(a.generated) - Number(b.generated));
  const open = new Set(files.flatMap(({ hunks }) => hunks.filter(({ state }) => state === "undecided")));
  const session: Session = { run, proposal, ask, open, split: new Set(), conflicts: new Set(await run.conflicts()) };
  for (const file of files) if (!(await reviewFile(session, file))) return;
  await reviewFixes(session);
}

async function sumUp(run: Run): Promise<void> {
  const hunks = (await run.proposal())?.files.flatMap((file) => file.hunks) ?? [];
  const left = hunks.filter(({ state }) => state === "undecided");
  out.say(`${counted(left.length, "hunk")} left undecided.`);
  if (!hunks.some(({ state }) => state === "accepted")) return;
  await reportNextSteps(run, out);
  const choice = await run.choice();
  const stale = choice && describeStale(choice);
  if (stale) out.say(out.paint("yellow", `${stale} Run them with \`crewboard check ${run.id}\`.`));
}

export async function reviewAtTerminal(run: Run): Promise<void> {
  const input = createInterface({ input: process.stdin, terminal: false });
  const lines = input[Symbol.asyncIterator]();
  const ask: Ask = async (question, keys) => {
    for (;;) {
      out.stream.write(out.paint("bold", `${question} [${[...keys].join(",")},?]? `));
      const line = await lines.next();
      if (!process.stdin.isTTY) out.say("");
      const key = line.done ? "q" : line.value.trim().toLowerCase().charAt(0);
      if (key && keys.includes(key)) return key;
      out.say([...keys].map((name) => `${name} ${KEYS[name]}`).join(", "));
    }
  };
  await review(run, ask).finally(() => input.close());
  await sumUp(run);
}

export function addReviewCommand(program: Command): void {
  program
    .command("review")
    .description("accept or reject the proposal hunk by hunk")
    .argument(...RUN_ARGUMENT)
    .action(async (id: string | undefined) => reviewAtTerminal(await openCurrentProposal(id)));
}
