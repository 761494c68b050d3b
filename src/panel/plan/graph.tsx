import "./graph.css";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TaskSpec } from "../../run/schema/plan";
import { ancestors } from "../../run/schema/plan-rules";
import type { RunState } from "../../run/state/state";
import { pickedView, showAgent } from "../app/navigation";
import { isWorking } from "../app/status";
import { reviewerProgress, taskProgress } from "../tasks/progress";
import { BUSY, Icon, type Mark } from "../ui/icon";
import { dotted } from "../ui/layout";
import { drawBothWays, drawPath, fitted, type Link, NODE_HEIGHT } from "./graph-layout";

/** Below this width a node has room for a task's id but not for its title. */
const TITLE_PX = 150;
/** No task can have this id. */
const END = "@end";

interface Node {
  spec: TaskSpec;
  mark: Mark;
}

/** Leaves out each dependency that another implies, and leads the last tasks to the end. */
function listLinks(specs: TaskSpec[]): Link[] {
  const links = specs.map(({ id, depends_on }) => {
    const implied = depends_on.map((other) => ancestors(specs, other)).filter((before) => !before.has(id));
    return { id, after: depends_on.filter((other) => !implied.some((before) => before.has(other))) };
  });
  const last = specs.filter(({ id }) => !specs.some(({ depends_on }) => depends_on.includes(id)));
  return [...links, { id: END, after: last.map(({ id }) => id) }];
}

interface Props {
  nodes: Node[];
  /** The checks and the review, which follow every task. */
  end: Mark;
  onPick(id: string): void;
  onPickEnd(): void;
}

export function TaskGraph({ nodes, end, onPick, onPickEnd }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    setRoom(frame.current?.clientWidth ?? 0);
    return () => observer.disconnect();
  }, []);
  const specs = nodes.map(({ spec }) => spec);
  const shape = JSON.stringify(specs.map(({ id, depends_on }) => [id, depends_on]));
  const drawings = useMemo(() => drawBothWays(listLinks(specs)), [shape]);
  const { across, width, height, nodeWidth, corners, edges } = fitted(drawings, room);
  const roomy = nodeWidth >= TITLE_PX;

  function box(index: number, mark: Mark, [name, detail]: string[], hint: string, onClick: () => void): VNode {
    const { x = 0, y = 0 } = corners[index] ?? {};
    const style = { left: `${Math.round(x)}px`, top: `${y}px`, width: `${nodeWidth}px`, height: `${NODE_HEIGHT}px` };
    return (
      <button key={index} type="button" class={`node node-${mark.tone}`} style={style} title={hint} onClick={onClick}>
        <Icon {...mark} />
        <span class="clipped">{name}</span>
        <span class="node-detail clipped">{detail}</span>
      </button>
    );
  }

  return (
    <div ref={frame} class="graph">
      <div
        class={roomy ? "graph-sheet roomy-nodes" : "graph-sheet"}
        style={{ width: `${width}px`, height: `${height}px` }}
      >
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ from, to, points }) => (
            <path key={`${from} ${to}`} d={drawPath(points, across)} />
          ))}
        </svg>
        {nodes.map(({ spec: { id, title, role, depends_on }, mark }, index) => {
          const hint = `${title}${depends_on.length > 0 ? `, after ${depends_on.join(", ")}` : ""}`;
          return box(index, mark, roomy ? [title, dotted(id, role)] : [id, role], hint, () => onPick(id));
        })}
        {box(
          nodes.length,
          end,
          roomy ? ["Check and review", "the merged result"] : ["check", "and review"],
          "Check and review the merged result",
          onPickEnd,
        )}
      </div>
    </div>
  );
}

/** The approved plan, live. */
export function RunGraph({ state }: { state: RunState }): VNode {
  const nodes = state.tasks.map((task) => ({ spec: task.spec, mark: taskProgress(state, task).mark }));
  const checking = isWorking(state) && (state.status === "checking" || state.integrator.status === "running");
  const end = checking ? { ...BUSY, label: "Checking" } : reviewerProgress(state).mark;
  return <TaskGraph nodes={nodes} end={end} onPick={showAgent} onPickEnd={() => pickedView.set("result")} />;
}
