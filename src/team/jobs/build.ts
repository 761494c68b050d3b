import type { Continuity } from "../../agent/agent";
import { recallTexts } from "../../agent/conversation";
import { withMessages, withUnheardMessages } from "../../board/news";
import { filesToShow, readExcerpts } from "../../roles/excerpts";
import { type Handoff, handoffAsText } from "../../roles/handoff";
import { isGranted } from "../../roles/role";
import { roleNamed } from "../../roles/roster";
import {
  entriesFor,
  findOfferedWork,
  forkBrief,
  reopeningHandoff,
  type TaskFiles,
  taskHandoff,
  workerSystem,
} from "../../roles/task-brief";
import type { Stop } from "../../run/schema/stops";
import { findAgent, getTask, listChecks } from "../../run/state/queries";
import type { TaskState } from "../../run/state/state";
import { copyOwner } from "../agents/environment";
import { type Inheritance, inherit } from "../agents/inheritance";
import { postHandoff, runTeamAgent } from "../agents/team-agent";
import { openWorker, type Worker } from "../agents/worker";
import { type JobContext, type RunContext, selectModel } from "../context";
import { buildJob } from "../scheduler/tasks";
import { WORKER_TOOLS } from "../tools/tool-lists";
import { getHead } from "./head";

const LOST_COPY: Stop = {
  name: "lost_copy",
  message: "Its copy of the project was removed while the run was stopped.",
};

function isLikelyToRunCommands({ journal, promptContext }: RunContext, { spec }: TaskState): boolean {
  const role = roleNamed(promptContext.guidance.roles, spec.role);
  return Boolean(spec.verify) || (listChecks(journal.state).length > 0 && isGranted(role, "run_command", true));
}

async function readTaskFiles(
  { workspace }: RunContext,
  task: TaskState,
  { observations, changed }: Inheritance,
  opening: Promise<Worker>,
): Promise<TaskFiles> {
  const seen = observations.flatMap(({ wholeFile }) => wholeFile ?? []);
  const named = filesToShow(task).filter((path) => !seen.includes(path) || changed.includes(path));
  const outdated = changed.filter((path) => observations.some(({ subject }) => subject === path));
  const wasPrinted = (path: string, text: string): boolean =>
    !changed.includes(path) && observations.some((observation) => observation.text.includes(text));
  const excerpts = named.length > 0 ? await readExcerpts((await opening).files, named, wasPrinted) : undefined;
  const commit = findOfferedWork(task)?.commit;
  const patch = commit && (await workspace.objects.patch(`${commit}^`, commit, { exact: false }));
  return { excerpts, outdated, offered: patch && Buffer.from(patch).toString() };
}

/** A task whose last pass was merged keeps its conversation. One that failed starts afresh, away from what misled it. */
async function createContinuity(
  { journal: { state }, workspace }: RunContext,
  task: TaskState,
  createHandoff: () => Handoff,
): Promise<Continuity | undefined> {
  const { lastMerge, pass, spec } = task;
  if (lastMerge?.pass !== pass - 1) return undefined;
  const changes = await workspace.objects.changes(lastMerge.commit, getHead(state).commit);
  const changedFiles = changes.map(({ path }) => path);
  return {
    prompt(conversation) {
      const isKnown = recallTexts(conversation);
      const handoff = reopeningHandoff(state, task, createHandoff(), { changedFiles, isKnown });
      return {
        prompt: withUnheardMessages(state, spec.id, handoffAsText(handoff), entriesFor(state, task)),
        events: [postHandoff(spec.id, handoff)],
      };
    },
  };
}

async function runWorker(
  context: RunContext,
  task: TaskState,
  job: JobContext,
  opening: Promise<Worker>,
): Promise<Stop | undefined> {
  const { journal, promptContext, images } = context;
  const { state } = journal;
  const { id } = task.spec;
  const role = roleNamed(promptContext.guidance.roles, task.spec.role);
  let opened: Worker | undefined;
  const model = await selectModel(context, role, { model: task.spec.model, fallback: task.failures > 0 });
  const inheritance = await inherit(context, task, role, model);
  const files = await readTaskFiles(context, task, inheritance, opening);
  const createHandoff = (): Handoff => taskHandoff(state, task, role, promptContext, files);
  return runTeamAgent(context, job, {
    id,
    role,
    tools: WORKER_TOOLS,
    model,
    continuity: await createContinuity(context, task, createHandoff),
    fork: inheritance.fork && {
      conversation: inheritance.fork,
      prompt: () => withMessages(state, id, forkBrief(state, createHandoff()), entriesFor(state, task)),
    },
    async context() {
      opened = await opening;
      await opened.refreshContracts();
      return opened;
    },
    // The first request does not wait for the copy.
    afterCalls: async (changed) => opened?.reportNewErrors(changed, job.signal),
    brief({ compacting }) {
      const handoff = taskHandoff(state, task, role, promptContext, compacting ? {} : files);
      const brief = {
        system: workerSystem(state, promptContext, compacting ? [] : inheritance.observations),
        text: handoffAsText(handoff),
        entries: entriesFor(state, task),
        images,
      };
      return task.causes.length > 0 ? { ...brief, handoff } : brief;
    },
  });
}

/** One pass of a task: from the head and a brief to a merge or a failure. A pause keeps its copy for later. */
export async function build(context: RunContext, id: string, job: JobContext): Promise<void> {
  const { journal, workspace } = context;
  const { state } = journal;
  const task = getTask(state, id);
  const { pass } = task;
  const owner = copyOwner(state, job.key);
  const agent = findAgent(state, id);
  const begun = agent?.job === job.key;
  const kept = begun ? await workspace.reclaimCopy(owner) : undefined;
  if (begun && agent.acted && !kept) {
    job.signal.throwIfAborted();
    journal.record({ type: "task_failed", task: id, stop: LOST_COPY });
    return;
  }

  const opening = Promise.resolve(kept ?? workspace.claimCopy(owner, getHead(state).commit)).then((copy) =>
    openWorker(context, task, copy),
  );
  // The model is asked while the copy is made. A failure to make it surfaces at the first call, or below.
  opening
    .then((worker) => {
      if (isLikelyToRunCommands(context, task)) worker.warm(job.signal);
    })
    .catch(() => {});
  try {
    const stop = await runWorker(context, task, job, opening);
    if (stop) {
      const partial = await (await opening).keepPartialWork();
      job.signal.throwIfAborted();
      journal.record(...partial, { type: "task_failed", task: id, stop });
    }
  } finally {
    const worker = await opening;
    await worker.close();
    if (task.status === "cancelled" || task.status === "skipped") journal.record(...(await worker.keepPartialWork()));
    if (task.status !== "running" || task.pass !== pass) await worker.copy.release();
  }
}

/** A task that was stopped or skipped while nothing drove it has had no job to record what it wrote. */
export async function keepAbandonedWork(context: RunContext, task: TaskState): Promise<void> {
  if (task.status !== "cancelled" && task.status !== "skipped") return;
  const copy = await context.workspace.reclaimCopy(copyOwner(context.journal.state, buildJob(task).key));
  if (copy) context.journal.record(...(await openWorker(context, task, copy).keepPartialWork()));
}
