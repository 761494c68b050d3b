import type { Call, Output } from "../../agent/tool";
import { prepareReport } from "../../reports/collect";
import { Refusal } from "../../run/errors";
import { notice } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { INTEGRATOR } from "../../run/schema/agents";
import type { EventBody, FinishRefusal } from "../../run/schema/events";
import type { CheckResult } from "../../run/schema/verdicts";
import { failsOnlyAsBefore } from "../../run/state/evidence";
import { checkResults, findAgent, findTask, getTask, identifyAgent } from "../../run/state/queries";
import type { AgentState, RunState } from "../../run/state/state";
import { decode } from "../../text/encoding";
import { truncateMiddle } from "../../text/truncate";
import type { CommandRequest, Ran } from "../../tools/context";
import type { Change, DroppedFile } from "../../workspace/workspace";
import { describeMissedNews } from "../jobs/merge";
import { withSetUpCopy } from "../jobs/run-checks";
import { describeDropped, describeLeftOut, listDropped } from "./dropped";
import type { Worker } from "./worker";

// How the work in an agent's copy becomes a candidate: a commit that is in scope and passes the task's verify command.

interface Objection {
  reason: FinishRefusal;
  files: string[];
  text: string;
}

const FAILURE_CHARACTERS = 3_000;
const MERGED: Output = { text: "Handed in.", ends: true };
const listed = (paths: readonly string[]): string => truncateMiddle(paths.join(", "), 4_000);

function listRefusals({ journal, task }: Worker, reason: FinishRefusal): AgentState["refusals"] {
  return findAgent(journal.state, task.spec.id)?.refusals.filter((refusal) => refusal.reason === reason) ?? [];
}

function refuse({ task }: Worker, call: Call, objections: Objection[]): Output {
  const events = objections.map(
    ({ reason, files }): EventBody => ({ type: "finish_refused", task: task.spec.id, reason, files }),
  );
  return call.conclude(events, {
    failed: true,
    text: `Not finished. ${objections.map(({ text }) => text).join("\n")}`,
  });
}

function refuseIfBehind(state: RunState, agent: string): void {
  const news = describeMissedNews(state, agent);
  if (news) throw new Refusal(`Not finished: ${news}, then finish again.`);
}

function describeConflict(files: string[]): string {
  return `Your work conflicts with what was merged meanwhile, in ${listed(files)}. Those files hold conflict markers: settle them, then finish again.`;
}

async function listFilesWithMarkers(worker: Worker, own: Change[]): Promise<string[]> {
  const conflicted = listRefusals(worker, "conflict").flatMap(({ files }) => files);
  const marked: string[] = [];
  for (const { path, after } of own) {
    if (!after || !conflicted.includes(path)) continue;
    const text = decode(await worker.copy.read(path)) ?? "";
    if (/^<{7} .*^>{7} /ms.test(text)) marked.push(path);
  }
  return marked;
}

function isExpectedToChangeFiles({ journal: { state }, task: { spec } }: Worker): boolean {
  const isRepair = identifyAgent(state, spec.id).kind === INTEGRATOR || findTask(state, spec.id)?.merged;
  return spec.owns.length > 0 && !isRepair;
}

async function findObjections(
  worker: Worker,
  own: Change[],
  strays: Change[],
  dropped: DroppedFile[],
): Promise<Objection[]> {
  const objections: Objection[] = [];
  if (strays.length > 0 && listRefusals(worker, "strays").length === 0) {
    const files = strays.map(({ path }) => path);
    const text = `Commands changed files outside your scope: ${listed(files)}. If the task needs them, use request_scope. Otherwise finish again, and those changes are dropped.`;
    objections.push({ reason: "strays", files, text });
  }
  if (dropped.length > 0 && listRefusals(worker, "dropped").length === 0) {
    const text = `These changes cannot be part of your work: ${describeDropped(dropped)}. If the task needs them, put them in ordinary files of your copy. Otherwise finish again, and they are dropped.`;
    objections.push({ reason: "dropped", files: dropped.map(({ path }) => path), text });
  }
  if (own.length === 0 && isExpectedToChangeFiles(worker) && listRefusals(worker, "unchanged").length === 0) {
    const text = "You have changed nothing. Do the task, or finish again and say why it needs no change.";
    objections.push({ reason: "unchanged", files: [], text });
  }
  const marked = await listFilesWithMarkers(worker, own);
  if (marked.length > 0) objections.push({ reason: "conflict", files: marked, text: describeConflict(marked) });
  return objections;
}

async function runIfAllowed(
  worker: Worker,
  call: Call,
  command: string,
  options?: Partial<CommandRequest>,
): Promise<Ran | undefined> {
  try {
    return await worker.run(
      { command, seconds: LIMITS.commandSeconds, isCheck: true, onOutput: call.stream, ...options },
      call,
    );
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** What a command gives on the snapshot, from the checks if they have run it there. */
async function runOnBase({ runContext }: Worker, call: Call, command: string): Promise<CheckResult | undefined> {
  const { state } = runContext.journal;
  const known = checkResults(state, state.base?.tree)?.find((result) => result.command === command);
  if (known || !state.base) return known;
  return withSetUpCopy(runContext, state.base.commit, call, ({ run }) => run(command, "check"));
}

/** Gives the call's result if the command fails. Tests that failed before the run do not count. */
async function verify(worker: Worker, call: Call, command: string): Promise<Output | undefined> {
  // Where no command may run, the checks cannot either, and the run will say that it is not verified.
  const report = await prepareReport(worker.copy);
  const ran = await runIfAllowed(worker, call, command, report.options);
  if (!ran || ran.exit === 0) return undefined;
  const result = await report.read(ran.output);
  const before = result.tests && ran.exit !== null ? await runOnBase(worker, call, command) : undefined;
  if (failsOnlyAsBefore({ outcome: "failed", tests: result.tests }, before)) return undefined;
  const text = [`Your verify command fails: ${command}`, result.output, ...ran.remarks].join("\n");
  const isLastTry = listRefusals(worker, "verify").length + 1 >= LIMITS.verifyRefusals;
  if (!isLastTry) return refuse(worker, call, [{ reason: "verify", files: [], text }]);

  const output = truncateMiddle(result.output.trim(), FAILURE_CHARACTERS) || "no output.";
  const message = `Its verify command (${command}) failed ${LIMITS.verifyRefusals} times, last with: ${output}`;
  const failed: EventBody = {
    type: "task_failed",
    task: worker.task.spec.id,
    stop: { name: "verify_failed", message },
  };
  return call.conclude([...(await worker.keepPartialWork()), failed], { text, failed: true, ends: true });
}

async function catchUpOrRefuse(worker: Worker, commit: string): Promise<string> {
  const merged = await worker.catchUp(commit);
  if (merged.conflicts.length > 0) throw new Refusal(`Not finished. ${describeConflict(merged.conflicts)}`);
  return merged.commit;
}

async function awaitVerdict(state: RunState, call: Call): Promise<"merged" | "returned"> {
  const task = getTask(state, call.agent);
  await call.until(() => task.candidate === undefined);
  if (task.status === "done") return "merged";
  call.signal.throwIfAborted();
  return "returned";
}

/**
 * Hands in the agent's work, and gives the result of its `finish` call once the engine has merged it.
 * `alongside` gives events that are recorded together with the candidate.
 */
export async function handIn(
  worker: Worker,
  call: Call,
  said: string,
  alongside: () => EventBody[] = () => [],
): Promise<Output> {
  const { journal, task, copy } = worker;
  const { state } = journal;
  const { id } = task.spec;
  // After a pause or a crash, the candidate may be in already.
  if (findTask(state, id)?.candidate && (await awaitVerdict(state, call)) === "merged") return MERGED;
  if (call.followsFailure)
    throw new Refusal("Not finished: an earlier call of this reply failed. Read its result, then finish again.");
  refuseIfBehind(state, id);

  // Work that an agent stashed is still its work. Git leaves a stash alone where its files have changed since.
  if (copy.hasStash()) await runIfAllowed(worker, call, "while git stash pop; do :; done");
  const { own, strays } = await worker.listChanges();
  const dropped = await listDropped(worker, [...own, ...strays]);
  const objections = await findObjections(worker, own, strays, dropped);
  if (objections.length > 0) return refuse(worker, call, objections);

  const leftOut = describeLeftOut(id, dropped, strays);
  if (leftOut) notice(journal, leftOut);
  // The reviewer reads the summary, and can send the task back.
  const summary = truncateMiddle(leftOut ? `${said}\n\n${leftOut}` : said, LIMITS.boardValueCharacters);
  const command = task.spec.verify?.trim();
  let commit = await worker.commit(own);
  if (command) commit = await catchUpOrRefuse(worker, commit);
  for (;;) {
    const failure = command && (await verify(worker, call, command));
    if (failure) return failure;
    call.signal.throwIfAborted();
    call.mark("handed in");
    journal.record(...alongside(), { type: "candidate_submitted", task: id, commit, summary });
    const verdict = await awaitVerdict(state, call);
    if (verdict === "merged") return MERGED;
    refuseIfBehind(state, id);
    commit = await catchUpOrRefuse(worker, commit);
  }
}
