import type { VNode } from "preact";
import type { AttemptRow } from "../../run/protocol/panel-messages";
import { addCosts, dollarsText } from "../../run/views/wording";
import { Disclosure } from "../ui/layout";
import { Row } from "../ui/split";
import { send } from "./host";
import { PHASE_MARKS } from "./status";

const formatCost = (usd: number | null): string | undefined => (usd === null ? undefined : dollarsText(usd));

/** The attempts at one request. Each row opens its attempt, with its own proposal. */
export function Attempts({ rows, shown }: { rows: AttemptRow[]; shown: string }): VNode {
  const summary = (
    <>
      <strong class="grow">
        Attempt {rows.findIndex(({ id }) => id === shown) + 1} of {rows.length}
      </strong>
      <span class="figure">{formatCost(addCosts(rows.map(({ cost_usd }) => cost_usd)))?.concat(" in all")}</span>
    </>
  );
  return (
    <section class="attempts" aria-label="Attempts">
      <Disclosure summary={summary} open>
        {() => (
          <div class="bleed">
            {rows.map(({ id, title, phase, detail, cost_usd, standing }) => (
              <Row
                key={id}
                id={id}
                mark={PHASE_MARKS[phase.kind]}
                title={title}
                aside={standing && <span class="count">{standing}</span>}
                detail={detail}
                detailAside={formatCost(cost_usd)}
                current={id === shown}
                onOpen={() => send({ type: "open_attempt", id })}
              />
            ))}
          </div>
        )}
      </Disclosure>
    </section>
  );
}
