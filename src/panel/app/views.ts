import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { listConcerns } from "../../run/views/outcome";
import { BoardView } from "../blackboard/view";
import { ChatView } from "../chat/view";
import { PlanView } from "../plan/view";
import { ResultView } from "../result/view";
import { TasksView } from "../tasks/view";
import { TimelineView } from "../timeline/view";
import { pickedView } from "./navigation";

export interface View {
  id: string;
  title: string;
  Body(props: { state: RunState }): VNode;
  /** Puts a dot on its tab. */
  flagged?(state: RunState): boolean;
}

/** The panel's tabs, in order. A new view is a folder of its own and a line here. */
export const VIEWS: [View, ...View[]] = [
  { id: "chat", title: "Chat", Body: ChatView },
  { id: "plan", title: "Plan", Body: PlanView },
  { id: "tasks", title: "Tasks", Body: TasksView },
  { id: "board", title: "Board", Body: BoardView },
  { id: "timeline", title: "Timeline", Body: TimelineView },
  { id: "result", title: "Result", Body: ResultView, flagged: (state) => listConcerns(state).length > 0 },
];

export function currentView(): View {
  return VIEWS.find(({ id }) => id === pickedView.get()) ?? VIEWS[0];
}
