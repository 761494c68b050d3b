import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { typedPart } from "../../run/protocol/panel-messages";
import { explain, type Stop } from "../../run/schema/stops";
import { hasWorkLeft, isActive, sumSpend } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { costText, dollarsText, STATUS_WORDS, tokensText } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { Icon } from "../ui/icon";
import { dotted } from "../ui/layout";
import { runCommand } from "./host";
import { atHome } from "./navigation";
import { isInterrupted, isWorking, PAUSED, RUN_MARKS } from "./status";
import { store } from "./store";

const INTERRUPTED: Stop = { name: "interrupted", message: "The window or terminal that drove this run was closed." };
const UNHEARD: Stop = { name: "interrupted", message: "Your comments have not reached the team yet." };

function statusText(state: RunState): string {
  if (isInterrupted(state)) return "Interrupted";
  if (state.halt && isActive(state.status)) return "Stopping";
  return state.answer === undefined ? STATUS_WORDS[state.status] : "Answered";
}

function costHint({ spend, settings }: RunState): string {
  const { cost_usd } = sumSpend(spend);
  if (cost_usd === null) return "The cost is unknown, because a model has no known price.";
  return `${dollarsText(cost_usd)} of a budget of ${dollarsText(settings.budget_usd)}, for ${tokensText(spend)} tokens`;
}

export function Header({ state }: { state: RunState }): VNode {
  const [whole, setWhole] = useState(false);
  const { status, tasks, settings } = state;
  const interrupted = isInterrupted(state);
  const unheard = status === "ready" && hasWorkLeft(state) && store.driver === "nobody";
  const stop = interrupted ? INTERRUPTED : unheard ? UNHEARD : state.stop;

  const done = tasks.filter((task) => task.status === "done").length;
  const progress = tasks.length > 1 && done < tasks.length && `${done}/${tasks.length}`;
  // A run that an outage has paused keeps trying by itself, until it is stopped.
  const stoppable = isWorking(state)
    ? status !== "awaiting_approval"
    : status === "paused" && store.driver !== "nobody";
  return (
    <header class="header stack">
      <div class="header-title">
        <h1 class="grow">
          <button type="button" title="Show the whole request" aria-expanded={whole} onClick={() => setWhole(!whole)}>
            <span>{typedPart(state.request).slice(0, 400)}</span>
          </button>
        </h1>
        <Button icon="add" label="New request and earlier runs" onClick={() => atHome.set(true)} />
      </div>
      {whole && <Code text={state.request} />}
      <div class="header-status">
        <Icon {...(interrupted ? PAUSED : RUN_MARKS[status])} />
        <span role="status">{statusText(state)}</span>
        <span class="figure clipped grow" title={costHint(state)}>
          {dotted(progress, settings.replay === undefined && costText(state.spend))}
        </span>
        {stoppable && <Button onClick={() => runCommand("stop")}>Stop</Button>}
      </div>
      {stop && (
        <div class="header-stop">
          <p>{explain(stop)}</p>
          {status !== "cancelled" && !stoppable && (
            <Button look={status === "needs_attention" ? "secondary" : "primary"} onClick={() => runCommand("resume")}>
              Resume
            </Button>
          )}
        </div>
      )}
      {store.driver === "elsewhere" && <p class="quiet small">Another window or a terminal is driving this run.</p>}
      {settings.replay !== undefined && (
        <p class="quiet small" title="The tools, the sandbox and the checks are real. Nothing is spent.">
          <span class="badge">Replay</span> Recorded model replies
        </p>
      )}
    </header>
  );
}
