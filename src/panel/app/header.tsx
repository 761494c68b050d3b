import type { VNode } from "preact";
import { typedPart } from "../../run/protocol/panel-messages";
import { sumSpend } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import {
  conversationCostText,
  costText,
  counted,
  dollarsText,
  hasReplayEstimate,
  REPLAY_ESTIMATE,
  tokensText,
} from "../../run/views/wording";
import { requestFocus } from "../composer/draft";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { showsList } from "./navigation";
import { isReplay } from "./status";
import { store } from "./store";

const TITLE_CHARACTERS = 200;

function explainCost(state: RunState): string {
  const { spend, settings } = state;
  const { cost_usd } = sumSpend(spend);
  if (hasReplayEstimate(spend)) return REPLAY_ESTIMATE;
  if (isReplay(state)) return "A replay calls no model, so it costs nothing.";
  if (cost_usd === null) return "The cost is unknown, because a model has no known price.";
  const budget = dollarsText(settings.budget_usd);
  return `This turn: ${dollarsText(cost_usd)} of a budget of ${budget}, for ${tokensText(spend)} tokens`;
}

function BackButton(): VNode {
  const others = store.conversations?.filter(({ id }) => id !== store.history?.conversation) ?? [];
  const waiting = others.filter(({ needs_user }) => needs_user).length;
  const label = waiting > 0 ? `All conversations, ${counted(waiting, "other")} waiting for you` : "All conversations";
  return (
    <button type="button" class="button tool back" title={label} aria-label={label} onClick={() => showsList.set(true)}>
      <Icon icon="arrow-left" />
      {waiting > 0 && <span class="count">{waiting}</span>}
    </button>
  );
}

function startNew(): void {
  showsList.set(true);
  requestFocus();
}

export function Header({ state }: { state: RunState }): VNode {
  const title = typedPart((store.history?.earlier[0] ?? state).request).slice(0, TITLE_CHARACTERS);
  const cost = isReplay(state)
    ? costText(state.spend)
    : conversationCostText(state.spend, store.history?.earlier ?? []);
  return (
    <header class="header with-tools">
      <BackButton />
      <h1 class="grow clipped" title={title}>
        {title}
      </h1>
      {isReplay(state) && (
        <span class="badge" title="The model's replies are recorded. The tools, the sandbox and the checks are real.">
          Replay
        </span>
      )}
      <span class="figure" title={explainCost(state)}>
        {cost}
      </span>
      <Button icon="add" label="New conversation" onClick={startNew} />
    </header>
  );
}
