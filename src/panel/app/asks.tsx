import type { VNode } from "preact";
import { type Ask, takesFreeText } from "../../run/schema/asks";
import { findTask, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { Say } from "../ui/fields";
import { Icon } from "../ui/icon";
import { Markdown } from "../ui/markdown";
import { steer } from "./host";
import { persisted } from "./persisted";

function AskCard({ ask, state }: { ask: Ask; state: RunState }): VNode {
  const question = ask.kind === "question";
  const answer = (text: string): Promise<boolean> => steer({ type: "answer", id: ask.id, answer: text });
  const title = `${authorText(ask.agent)} ${question ? "asks" : "needs your permission"}`;
  return (
    <section class="ask stack" aria-label={title}>
      <h2 title={findTask(state, ask.agent)?.spec.title}>
        <Icon icon={question ? "question" : "shield"} tone={question ? "busy" : "warn"} />
        {title}
      </h2>
      {/* What is allowed must be read exactly as it is written. */}
      {question ? <Markdown text={ask.text} /> : <p class="verbatim">{ask.text}</p>}
      {ask.detail && <Code text={ask.detail} />}
      {ask.options.length > 0 && (
        <div class="buttons">
          {ask.options.map((option, index) => (
            <Button
              key={option}
              look={index === 0 && !question ? "primary" : "secondary"}
              onClick={() => answer(option)}
            >
              {option}
            </Button>
          ))}
        </div>
      )}
      {takesFreeText(ask) && <Say label="Your answer" draft={persisted(`answer ${ask.id}`, "")} onSend={answer} />}
    </section>
  );
}

/** Questions and permissions, above whatever else is shown. A plan's approval is in the footer. */
export function Asks({ state }: { state: RunState }): VNode {
  const asks = openAsks(state).filter(({ kind }) => kind !== "plan");
  return (
    <div class="asks" aria-live="polite">
      {asks.map((ask) => (
        <AskCard key={ask.id} ask={ask} state={state} />
      ))}
    </div>
  );
}
