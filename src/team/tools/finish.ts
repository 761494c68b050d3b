import * as z from "zod";
import { type Call, defineTool, type Output } from "../../agent/tool";
import { unheardMessages } from "../../board/news";
import { Refusal } from "../../run/errors";
import { notice } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import type { EventBody, FinishRefusal } from "../../run/schema/events";
import { INTEGRATOR, USER } from "../../run/schema/plan";
import { findAgent } from "../../run/state/queries";
import { decode } from "../../text/encoding";
import { truncateMiddle } from "../../text/truncate";
import type { Ran } from "../../tools/context";
import type { Change } from "../../workspace/workspace";
import type { Worker } from "../agents/worker";
import { getHead, writeContracts } from "../jobs/head";
import { outdatedContracts } from "../scheduler/tasks";

interface Objection {
  reason: FinishRefusal;
  files: string[];
  text: string;
}

const HANDOFF_CHARACTERS = 3_000;
const listed = (paths: readonly string[]): string => truncateMiddle(paths.join(", "), 4_000);

function refuse({ task }: Worker, call: Call, objections: Objection[]): Output {
  const events = objections.map(
    ({ reason, files }): EventBody => ({ type: "finish_refused", task: task.spec.id, reason, files }),
  );
  return call.conclude(events, {
    failed: true,
    text: `Not finished. ${objections.map(({ text }) => text).join("\n")}`,
  });
}

/** The news itself comes with the result. */
function refuseIfBehind({ journal: { state }, task }: Worker): void {
  const outdated = outdatedContracts(state, task.spec.id);
  if (outdated.length > 0)
    throw new Refusal(`Not finished: ${outdated.join(", ")} changed. Follow the new version, then finish again.`);
  if (unheardMessages(state, task.spec.id).some(({ from }) => from === USER))
    throw new Refusal("Not finished: the user has sent you a note. Act on it, then finish again.");
}

function conflictIn(files: string[]): Objection {
  const text = `Your work conflicts with what was merged meanwhile, in ${listed(files)}. Those files hold conflict markers: settle them, then finish again.`;
  return { reason: "conflict", files, text };
}

/** Names the files that the agent wrote and that no commit will carry. Empty if there are none. */
async function leftOutNote({ task, copy, journal }: Worker, captured: Change[]): Promise<string> {
  const { id } = task.spec;
  const kept = new Set(captured.map(({ path }) => path));
  const paths = await copy.uncaptured(findAgent(journal.state, id)?.touched.filter((path) => !kept.has(path)) ?? []);
  return paths.length > 0 ? `Left out of the work of ${id}, as ignored by git or secret: ${listed(paths)}.` : "";
}

async function objectionsTo(
  { task, copy }: Worker,
  own: Change[],
  strays: Change[],
  leftOut: string,
): Promise<Objection[]> {
  const { id, owns } = task.spec;
  const isNew = (reason: FinishRefusal): boolean => !task.refusals.some((refusal) => refusal.reason === reason);
  const objections: Objection[] = [];
  if (strays.length > 0 && isNew("strays")) {
    const files = strays.map(({ path }) => path);
    const text = `Commands changed files outside your scope: ${listed(files)}. If the task needs them, use request_scope. Otherwise finish again, and those changes are dropped.`;
    objections.push({ reason: "strays", files, text });
  }
  if (own.length === 0 && owns.length > 0 && !task.merged && id !== INTEGRATOR && isNew("unchanged")) {
    const why = leftOut && ` ${leftOut}`;
    objections.push({
      reason: "unchanged",
      files: [],
      text: `You have changed nothing.${why} Do the task, or finish again and say why it needs no change.`,
    });
  }
  const conflicted = task.refusals.flatMap(({ reason, files }) => (reason === "conflict" ? files : []));
  const marked: string[] = [];
  for (const { path, after } of own)
    if (after && conflicted.includes(path) && /^<{7} .*^>{7} /ms.test(decode(await copy.read(path)) ?? ""))
      marked.push(path);
  return marked.length > 0 ? [...objections, conflictIn(marked)] : objections;
}

/** Work that an agent stashed is still its work. Git leaves a stash alone where its files have changed since. */
async function unstash(worker: Worker, call: Call): Promise<void> {
  if (worker.copy.hasStash()) await runIfAllowed(worker, call, "while git stash pop; do :; done");
}

function runIfAllowed(worker: Worker, call: Call, command: string): Promise<Ran | undefined> {
  return worker
    .run({ command, seconds: LIMITS.commandSeconds, isCheck: true, onOutput: call.stream }, call)
    .catch((error: unknown) => {
      if (error instanceof Refusal) return undefined;
      throw error;
    });
}

/** Gives the call's result if the command fails. */
async function verify(worker: Worker, call: Call, command: string): Promise<Output | undefined> {
  // Where no command may run, the checks cannot either, and the run will say that it is not verified.
  const result = await runIfAllowed(worker, call, command);
  if (!result || result.exit === 0) return undefined;
  const { spec, refusals } = worker.task;
  const text = [`Your verify command fails: ${command}`, result.output, ...result.remarks].join("\n");
  if (refusals.filter(({ reason }) => reason === "verify").length + 1 < LIMITS.verifyRefusals)
    return refuse(worker, call, [{ reason: "verify", files: [], text }]);
  const message = `Its verify command (${command}) failed ${LIMITS.verifyRefusals} times, last with: ${truncateMiddle(result.output.trim(), HANDOFF_CHARACTERS) || "no output."}`;
  const failed: EventBody = { type: "task_failed", task: spec.id, stop: { name: "verify_failed", message } };
  return call.conclude([...(await worker.partialWork()), failed], { text, failed: true, ends: true });
}

/** Merges the commit into the head and ends the task, unless they conflict. */
function join(worker: Worker, call: Call, commit: string, said: string, leftOut: string): Promise<Output | undefined> {
  const { context, task } = worker;
  const { objects } = context.workspace;
  return context.withHead(async () => {
    await writeContracts(context);
    const old = getHead(context.journal.state).commit;
    const { version: head, conflicts } = await objects.merge(old, commit);
    if (conflicts.length > 0) return undefined;
    const files = (await objects.changes(old, head.commit)).map(({ path }) => path);
    refuseIfBehind(worker);
    // The reviewer reads the summary, and can send the task back.
    const summary = truncateMiddle(leftOut ? `${said}\n\n${leftOut}` : said, LIMITS.boardValueCharacters);
    if (leftOut) notice(context.journal, leftOut);
    return call.conclude([{ type: "task_merged", task: task.spec.id, summary, files, head }], {
      text: "Merged.",
      ends: true,
    });
  });
}

export const finish = defineTool({
  name: "finish",
  description: "End your task and merge your work.",
  input: z.object({ summary: z.string() }),
  label: () => "Finishing",
  async run({ summary }, worker: Worker, call) {
    refuseIfBehind(worker);
    await unstash(worker, call);
    const { own, strays } = await worker.survey();
    const leftOut = await leftOutNote(worker, [...own, ...strays]);
    const objections = await objectionsTo(worker, own, strays, leftOut);
    if (objections.length > 0) return refuse(worker, call, objections);

    let commit = await worker.commit(own);
    const command = worker.task.spec.verify?.trim();
    for (let catchUp = Boolean(command); ; catchUp = true) {
      if (catchUp) {
        const merged = await worker.catchUp(commit);
        if (merged.conflicts.length > 0) throw new Refusal(`Not finished. ${conflictIn(merged.conflicts).text}`);
        commit = merged.commit;
      }
      const output =
        (command && (await verify(worker, call, command))) || (await join(worker, call, commit, summary, leftOut));
      if (output) return output;
    }
  },
});
