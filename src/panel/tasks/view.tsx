import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { openAgent, showAgent } from "../app/navigation";
import { RunGraph } from "../plan/graph";
import { dotted } from "../ui/layout";
import { Row, Split } from "../ui/split";
import { listAgentRows } from "./agent-rows";
import { MemberDetail } from "./detail";

export function TasksView({ state }: { state: RunState }): VNode {
  const crew = listAgentRows(state);
  const open = crew.find(({ id }) => id === openAgent.get());
  const list = crew.map(({ id, mark, title, role, line, touched, time, cost }) => (
    <Row
      key={id}
      {...{ id, mark, title }}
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
        <MemberDetail key={open.id} member={open} state={state} />
      ) : (
        <div class="page centred">
          {state.tasks.length > 0 && <RunGraph state={state} />}
          <p class="quiet">Choose an agent to follow its work.</p>
        </div>
      )}
    </Split>
  );
}
