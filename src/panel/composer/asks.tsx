import type { VNode } from "preact";
import type { Ask } from "../../run/schema/asks";
import { findTask, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import { steer } from "../app/host";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { Icon } from "../ui/icon";
import { Markdown } from "../ui/markdown";
import { addressTo, getRecipient, requestFocus } from "./draft";
import { toQuestion } from "./recipient";

function AskCard({ ask, state }: { ask: Ask; state: RunState }): VNode {
  const isQuestion = ask.kind === "question";
  const title = `${authorText(ask.agent)} ${isQuestion ? "asks" : "needs your permission"}`;
  const to = getRecipient(state);
  const isAddressed = to.kind === "question" && to.ask === ask.id;

  async function answer(option: string): Promise<void> {
    if (await steer({ type: "answer", id: ask.id, answer: option })) requestFocus();
  }

  return (
    <section class="ask stack" aria-label={title}>
      <h2 title={findTask(state, ask.agent)?.spec.title}>
        <Icon icon={isQuestion ? "question" : "shield"} tone={isQuestion ? "busy" : "warn"} />
        {title}
      </h2>
      {/* What is allowed must be read exactly as it is written. */}
      {isQuestion ? <Markdown text={ask.text} /> : <p class="verbatim">{ask.text}</p>}
      {ask.detail && <Code text={ask.detail} />}
      <div class="buttons">
        {ask.options.map((option, index) => (
          <Button
            key={option}
            look={index === 0 && !isQuestion ? "primary" : "secondary"}
            delayed
            onClick={() => answer(option)}
          >
            {option}
          </Button>
        ))}
        {isQuestion && !isAddressed && (
          <Button look="link" onClick={() => addressTo(toQuestion(state, ask))}>
            Answer in words
          </Button>
        )}
      </div>
    </section>
  );
}

/** The open questions and requests for permission. */
export function Asks({ state }: { state: RunState }): VNode {
  const asks = openAsks(state).filter(({ kind }) => kind !== "plan");
  // The cards move when one comes or goes. Drawing them anew makes their buttons wait again.
  const layout = asks.map(({ id }) => id).join(" ");
  return (
    <div class="asks" aria-live="polite">
      {asks.map((ask) => (
        <AskCard key={`${ask.id} in ${layout}`} ask={ask} state={state} />
      ))}
    </div>
  );
}
