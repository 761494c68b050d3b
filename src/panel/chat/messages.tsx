import type { VNode } from "preact";
import { ATTACHED, typedPart } from "../../run/protocol/panel-messages";
import { PLANNER } from "../../run/schema/agents";
import { EVERYONE } from "../../run/schema/plan";
import { Code } from "../ui/code";
import { Icon } from "../ui/icon";
import { Disclosure } from "../ui/layout";
import { Markdown } from "../ui/markdown";

const LINES_SHOWN = 8;
const CHARACTERS_SHOWN = 600;

/** Whom a message was sent to, and whether an agent has read it. */
export interface Delivery {
  to: string;
  isRead: boolean;
}

function DeliveryMark({ to, isRead }: Delivery): VNode {
  const recipient = to === PLANNER ? "" : `To ${to === EVERYONE ? "all agents" : to} · `;
  return (
    <p class="delivery">
      <Icon icon={isRead ? "check-all" : "watch"} />
      {recipient}
      {isRead ? "Read" : "Not read yet"}
    </p>
  );
}

export function UserMessage({ text, delivery }: { text: string; delivery?: Delivery }): VNode {
  const typed = typedPart(text);
  const start = typed.slice(0, CHARACTERS_SHOWN).split("\n", LINES_SHOWN).join("\n");
  const attached = text.slice(typed.length + ATTACHED.length);
  return (
    <article class="from-user" aria-label="You">
      <p class="verbatim">{start === typed ? typed : `${start}…`}</p>
      {start !== typed && <Disclosure summary="The whole message">{() => <Code text={typed} />}</Disclosure>}
      {attached && <Disclosure summary="Attached">{() => <Code text={attached} />}</Disclosure>}
      {delivery && <DeliveryMark {...delivery} />}
    </article>
  );
}

export function Reply({ text }: { text: string }): VNode {
  return (
    <article class="reply" aria-label="Crewboard">
      <Markdown text={text} />
    </article>
  );
}
