import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { openAgent, showAgent } from "../app/navigation";
import { RunGraph } from "../plan/graph";
import { dotted } from "../ui/layout";
import { Row, Split } from "../ui/split";
import { listAgentRows } from "./agent-rows";
import { AgentDetail } from "./detail";

export function TasksView({ state }: { state: RunState }): VNode {
  const agents = listAgentRows(state);
  const open = agents.find(({ id }) => id === openAgent.get());
  const list = agents.map(({ id, mark, title, role, line, touched, time, cost }) => (
    <Row
      key={id}
      id={id}
      mark={mark}
      title={title}
      aside={cost}
      detail={dotted(role, line)}
      detailAside={dotted(mark.tone !== "busy" && touched.length > 0 && counted(touched.length, "file"), time)}
      current={id === open?.id}
      onOpen={() => showAgent(id)}
    />
  ));
  return (
    <Split list={list} open={open?.id}>
      {open ? (
        <AgentDetail key={open.id} agent={open} state={state} />
      ) : (
        <div class="page centred">
          {state.tasks.length > 0 && <RunGraph state={state} />}
          <p class="quiet">Choose an agent to follow its work.</p>
        </div>
      )}
    </Split>
  );
}
