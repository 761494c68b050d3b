import type { VNode } from "preact";
import { sumSpend } from "../../run/state/queries";
import type { RunState, Spend } from "../../run/state/state";
import { spendByRole } from "../../run/views/outcome";
import { costText, hasReplayEstimate, REPLAY_ESTIMATE, tokensText } from "../../run/views/wording";
import { isReplay } from "../app/status";
import { Section } from "../ui/layout";

function Line({ name, spend, models }: { name: string; spend: Spend[]; models?: string }): VNode {
  const { cost_usd } = sumSpend(spend);
  return (
    <tr>
      <th scope="row" title={models}>
        {name} <span class="quiet small wide-only">{models}</span>
      </th>
      <td>{tokensText(spend)}</td>
      <td>{cost_usd === null ? "unknown" : costText(spend)}</td>
    </tr>
  );
}

export function Cost({ state }: { state: RunState }): VNode | null {
  const isEstimate = hasReplayEstimate(state.spend);
  if (state.spend.length === 0 || (isReplay(state) && !isEstimate)) return null;
  return (
    <Section title="Cost">
      {isEstimate && <p class="quiet small">{REPLAY_ESTIMATE}</p>}
      <table class="cost">
        <thead>
          <tr>
            <th>Role</th>
            <th>Tokens</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {spendByRole(state).map(({ role, spend }) => (
            <Line
              key={role}
              name={role}
              spend={spend}
              models={[...new Set(spend.map(({ model }) => model))].join(", ")}
            />
          ))}
        </tbody>
        <tfoot>
          <Line name="Total" spend={state.spend} />
        </tfoot>
      </table>
    </Section>
  );
}
