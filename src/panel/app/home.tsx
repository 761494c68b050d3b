import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { PastRun } from "../../run/protocol/panel-messages";
import { isActive, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { dollarsText, STATUS_WORDS } from "../../run/views/wording";
import { RequestBox } from "../request/request-box";
import { Button } from "../ui/button";
import { dotted, Remark, Section } from "../ui/layout";
import { Row } from "../ui/split";
import { Asks } from "./asks";
import { runCommand, send } from "./host";
import { atHome } from "./navigation";
import { isWorking, RUN_MARKS } from "./status";
import { store } from "./store";

const STEPS = [
  ["checklist", "A planner splits your request into tasks, which you can edit."],
  ["organization", "Agents build them at the same time, each in a private copy."],
  ["beaker", "Your checks run on the result, and a reviewer goes over it."],
  ["diff", "You accept it hunk by hunk. No file changes before that."],
] as const;

function whenText(at: number): string {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: "short" } : { month: "short", day: "numeric" });
}

function RunRow({ run, state }: { run: PastRun; state?: RunState }): VNode {
  const current = state?.id === run.id;
  const status = current ? state.status : run.status;
  return (
    <Row
      id={run.id}
      mark={isActive(status) && !(current && isWorking(state)) ? { icon: "history", tone: "quiet" } : RUN_MARKS[status]}
      title={run.request.slice(0, 200)}
      detail={dotted(STATUS_WORDS[status], run.cost_usd === null ? undefined : dollarsText(run.cost_usd))}
      detailAside={whenText(run.started_at)}
      onOpen={async () => (await send({ type: "open_run", id: run.id })) && atHome.set(false)}
    />
  );
}

function Welcome(): VNode {
  return (
    <div class="stack roomy">
      {STEPS.map(([icon, text]) => (
        <Remark key={icon} mark={{ icon, tone: "quiet" }}>
          <p class="quiet">{text}</p>
        </Remark>
      ))}
      <div class="buttons">
        <Button label="Plays a recorded run on an example, with no key" onClick={() => runCommand("runDemo")}>
          Run the Demo
        </Button>
        <Button onClick={() => runCommand("chooseModel")}>Choose Model</Button>
      </div>
    </div>
  );
}

/** The request box and the earlier runs. `state` is the run that the user left to come here. */
export function Home({ state }: { state?: RunState }): VNode {
  useEffect(() => void send({ type: "list_runs" }), []);
  const { runs } = store;
  const waits = state && openAsks(state).some(({ kind }) => kind === "plan");
  return (
    <main>
      {state && <Asks state={state} />}
      <div class="page home">
        <div class="home-head">
          <h1>What shall we build?</h1>
          {state && (
            <Button look="link" onClick={() => atHome.set(false)}>
              {waits ? "A plan awaits you" : "Back to the run"}
            </Button>
          )}
        </div>
        <RequestBox />
        {runs?.length === 0 && <Welcome />}
        {runs && runs.length > 0 && (
          <Section title="Runs">
            <div class="bleed">
              {runs.map((run) => (
                <RunRow key={run.id} run={run} state={state} />
              ))}
            </div>
          </Section>
        )}
      </div>
    </main>
  );
}
