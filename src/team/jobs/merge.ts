import { listUnheardMessages } from "../../board/news";
import { PLANNER } from "../../run/schema/agents";
import { USER } from "../../run/schema/plan";
import { getTask } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { RunContext } from "../context";
import { outdatedContracts } from "../scheduler/tasks";
import { getHead, writeContracts } from "./head";

/** What an agent must take into account before its work can count. The news itself comes with its next request. */
export function describeMissedNews(state: RunState, agent: string): string | undefined {
  const outdated = outdatedContracts(state, agent);
  if (outdated.length > 0) return `${outdated.join(", ")} changed. Follow the new version`;
  const senders = listUnheardMessages(state, agent).map(({ from }) => from);
  if (senders.includes(USER)) return "the user has sent you a note. Act on it";
  return senders.includes(PLANNER) ? "the planner has sent you a message. Act on it" : undefined;
}

/** Merges a task's candidate into the head. One that conflicts, or has missed news, goes back to the task. */
export function merge(context: RunContext, id: string): Promise<void> {
  const { journal, workspace } = context;
  const { state } = journal;
  const task = getTask(state, id);
  return context.withHead(async () => {
    const { candidate } = task;
    if (!candidate) return;
    await writeContracts(context);
    const before = getHead(state).commit;
    const { version: head, conflicts } = await workspace.objects.merge(before, candidate.commit);
    const changes = await workspace.objects.changes(before, head.commit);
    // The task was stopped meanwhile.
    if (task.candidate !== candidate) return;

    if (conflicts.length > 0 || describeMissedNews(state, id)) {
      journal.record({ type: "candidate_returned", task: id });
      return;
    }
    const files = changes.map(({ path }) => path);
    journal.record({ type: "task_merged", task: id, summary: candidate.summary, files, head });
  });
}
