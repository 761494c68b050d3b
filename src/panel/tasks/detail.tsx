import type { VNode } from "preact";
import type { RunState, TaskState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { send, steer } from "../app/host";
import { openAgent } from "../app/navigation";
import { isReplay } from "../app/status";
import { TaskBrief } from "../plan/task-card";
import { Button } from "../ui/button";
import { Disclosure, dotted, Paged, Remark } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { DetailHead } from "../ui/split";
import type { AgentRow } from "./agent-rows";
import { TranscriptView } from "./transcript";

function Controls({ task: { spec, status, waived } }: { task: TaskState }): VNode {
  const tell = (type: "stop_task" | "retry_task" | "skip_task") => () => steer({ type, task: spec.id });
  const ended = status === "failed" || status === "cancelled" || waived;
  const isOver = status === "done" || status === "skipped";
  // Each keeps its place, so that none moves under the pointer when the task's state changes.
  return (
    <>
      <Button icon="stop-circle" label="Stop this task" disabled={status !== "running"} onClick={tell("stop_task")} />
      <Button icon="debug-restart" label="Retry this task" disabled={!ended} onClick={tell("retry_task")} />
      <Button icon="debug-step-over" label="Skip this task" disabled={isOver} onClick={tell("skip_task")} />
    </>
  );
}

function PartialWork({ task: { spec, partial, status } }: { task: TaskState }): VNode | null {
  if (!partial || status === "running" || status === "pending") return null;
  const files = counted(partial.files.length, "file");
  return (
    <Remark mark={{ icon: "archive", tone: "warn" }} boxed>
      <p title={partial.files.join("\n")}>
        Its incomplete work on {files} is {partial.status === "kept" ? "kept out of" : "in"} the proposal.
      </p>
      {partial.status === "kept" && (
        <div class="buttons">
          <Button onClick={() => steer({ type: "take_partial", task: spec.id })}>Take It Anyway</Button>
        </div>
      )}
    </Remark>
  );
}

function Touched({ paths, state }: { paths: string[]; state: RunState }): VNode {
  const proposed = (path: string): boolean =>
    state.revisions.length > 0 && state.authors.some((file) => file.path === path);
  return (
    <Paged items={paths}>
      {(path) =>
        proposed(path) ? (
          <Button key={path} look="link" onClick={() => send({ type: "review", path })}>
            {path}
          </Button>
        ) : (
          <span key={path}>{path}</span>
        )
      }
    </Paged>
  );
}

export function AgentDetail({ agent, state }: { agent: AgentRow; state: RunState }): VNode {
  const { id, title, task, mark, role, model, time, cost, touched } = agent;
  const pass = task && task.pass > 1 && `pass ${task.pass}`;
  return (
    <>
      <DetailHead title={title} onBack={() => openAgent.set(undefined)}>
        {task && !isReplay(state) && <Controls task={task} />}
      </DetailHead>
      <div class="detail-facts stack">
        <Remark mark={{ ...mark, label: undefined }}>
          <p>
            {dotted(mark.label, time, cost)}
            <span class="second-line">{dotted(role, model, pass)}</span>
          </p>
        </Remark>
        {task?.stop && <p>{task.stop.message}</p>}
        {task && <PartialWork task={task} />}
      </div>
      <TranscriptView agent={id} working={mark.tone === "busy"}>
        {task?.summary && task.status === "done" && (
          <blockquote>
            <Markdown text={task.summary} />
          </blockquote>
        )}
        {task && <Disclosure summary="Brief">{() => <TaskBrief spec={task.spec} />}</Disclosure>}
        {touched.length > 0 && (
          <Disclosure summary={`${counted(touched.length, "file")} touched`}>
            {() => <Touched paths={touched} state={state} />}
          </Disclosure>
        )}
        {task && <hr />}
      </TranscriptView>
    </>
  );
}
