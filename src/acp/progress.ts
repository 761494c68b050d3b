import type { PlanEntry, ToolCall, ToolKind } from "@agentclientprotocol/sdk";
import type { Run } from "../engine/index";
import { PLANNER } from "../run/schema/agents";
import type { RunEvent, Streamed } from "../run/schema/events";
import { USER } from "../run/schema/plan";
import { findTask, isPlannerAlone } from "../run/state/queries";
import type { RunState, TaskState, TaskStatus } from "../run/state/state";
import { SHOWN_OTHERWISE } from "../run/views/chat";
import { prose } from "../run/views/markdown";
import { shownTasks } from "../run/views/outcome";
import { describeOutcome, fenced } from "../run/views/verdict-text";
import { truncateMiddle } from "../text/truncate";
import { asText, type Editor } from "./editor";

// A run's events as the protocol's updates: the planner's words and steps, the tasks and the checks.

const OUTPUT_CHARACTERS = 4_000;
const TOOL_KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["list_files", "search"],
  ["search", "search"],
  ["edit_file", "edit"],
  ["write_file", "edit"],
  ["delete_file", "delete"],
  ["move_file", "move"],
  ["run_command", "execute"],
  ["fetch_url", "fetch"],
]);
const ENTRY_STATUS: Partial<Record<TaskStatus, PlanEntry["status"]>> = {
  pending: "pending",
  running: "in_progress",
  done: "completed",
};

/** The protocol's plan has no edges and no failed state, so the words carry both. */
function toEntry({ spec, status }: TaskState): PlanEntry {
  const after = spec.depends_on.length > 0 ? `, after ${spec.depends_on.join(" and ")}` : "";
  const content = `${spec.title} (${spec.id}${after})${ENTRY_STATUS[status] ? "" : `: ${status}`}`;
  return { content, priority: "medium", status: ENTRY_STATUS[status] ?? "pending" };
}

export function showTasks(editor: Editor, state: RunState): void {
  if (state.tasks.length === 0 || isPlannerAlone(state)) return;
  editor.update({ sessionUpdate: "plan", entries: shownTasks(state).map(toEntry) });
}

/** Shows a run as it goes. Gives the function that ends this. */
export function followProgress(editor: Editor, run: Run): () => void {
  const { state } = run;
  /** The id that the editor has for each thing that is under way. */
  const running = new Map<string, string>();
  /** What the planner's present reply has streamed. */
  let streamed = "";

  function start(key: string, call: Pick<ToolCall, "title" | "kind">): void {
    end(key, false);
    const toolCallId = `${run.id} ${state.seq} ${key}`;
    running.set(key, toolCallId);
    editor.update({ sessionUpdate: "tool_call", toolCallId, status: "in_progress", ...call });
  }

  function change(key: string, text: string, status?: ToolCall["status"]): void {
    const toolCallId = running.get(key);
    const content = text ? [{ type: "content" as const, content: asText(text) }] : [];
    if (toolCallId) editor.update({ sessionUpdate: "tool_call_update", toolCallId, status, content });
  }

  function end(key: string, hasSucceeded: boolean, text = ""): void {
    change(key, text, hasSucceeded ? "completed" : "failed");
    running.delete(key);
  }

  const quote = (output: string): string => output && fenced(truncateMiddle(output, OUTPUT_CHARACTERS));

  function sayUnlessStreamed(text: string): void {
    if (!streamed.includes(text.trim())) editor.say(text);
  }

  function onPlannerEvent(event: RunEvent): void {
    if (event.type === "prompted" || event.type === "call_finished") streamed = "";
    if (event.type === "model_called" && streamed) editor.write("\n\n");
    if (event.type === "model_called") sayUnlessStreamed(event.reply?.text ?? "");
    if (event.type === "call_started" && !SHOWN_OTHERWISE.includes(event.name))
      start(`call ${event.call}`, { title: event.label, kind: TOOL_KINDS.get(event.name) ?? "other" });
    if (event.type === "call_finished")
      end(`call ${event.result.call}`, !event.result.failed, quote(event.result.text));
  }

  function onTaskEvent(id: string): void {
    const task = findTask(state, id);
    const key = `task ${id}`;
    showTasks(editor, state);
    if (task?.status !== "running")
      end(key, task?.status === "done", prose(task?.stop?.message ?? task?.summary ?? ""));
    else if (!running.has(key)) start(key, { title: `${id}: ${task.spec.title}`, kind: "other" });
  }

  function onVerdictEvent(event: RunEvent): void {
    if (event.type === "check_started" && state.status === "checking")
      start(`check ${event.tree} ${event.command}`, { title: event.command, kind: "execute" });
    if (event.type === "check_finished") {
      const { command, outcome, output } = event.result;
      end(`check ${event.tree} ${command}`, outcome === "passed", `${describeOutcome(event.result)}\n${quote(output)}`);
    }
    if (event.type === "status_changed" && event.status === "reviewing")
      start("review", { title: "Review", kind: "think" });
    if (event.type === "review_submitted") end("review", event.review.approved, prose(event.review.summary));
  }

  function onEvent(event: RunEvent): void {
    const task = event.type.startsWith("task_") && "task" in event ? event.task : undefined;
    if (task && task !== PLANNER) onTaskEvent(task);
    if ("agent" in event && event.agent === PLANNER) onPlannerEvent(event);
    onVerdictEvent(event);
    switch (event.type) {
      case "request_answered":
      case "planner_replied":
        sayUnlessStreamed(event.text);
        break;
      case "message_sent":
        if (event.to === USER) editor.say(event.text);
        break;
      case "task_merged":
        if (event.task === PLANNER) editor.say(event.summary);
        break;
      case "plan_approved":
      case "task_added":
        showTasks(editor, state);
        break;
      case "call_started":
        change(`task ${event.agent}`, prose(event.label));
        break;
      case "model_retrying":
        editor.say(prose(`${event.reason} Trying again in ${Math.ceil(event.wait_ms / 1000)} s.`));
        break;
      default:
    }
  }

  function onStreamed({ agent, kind, text }: Streamed): void {
    if (agent !== PLANNER || kind === "output") return;
    if (kind === "thinking") {
      editor.update({ sessionUpdate: "agent_thought_chunk", content: asText(text) });
      return;
    }
    streamed += text;
    editor.write(text);
  }

  const unsubscribe = run.subscribe({ onEvent, onStreamed });
  return () => {
    unsubscribe();
    for (const key of [...running.keys()]) end(key, false);
  };
}
