import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { USER } from "../../run/schema/plan";
import type { TurnSummary } from "../../run/views/turn";
import { counted } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Reply, UserMessage } from "./messages";

const TURNS_SHOWN = 20;

function EarlierMessage({ from, to, text, read }: TurnSummary["messages"][number]): VNode {
  if (from !== USER) return <Reply text={text} />;
  return <UserMessage text={text} delivery={read === undefined ? undefined : { to, isRead: read }} />;
}

function EarlierTurn({ request, messages, reply, outcome }: TurnSummary): VNode {
  return (
    <>
      <UserMessage text={request} />
      {messages.map((message, index) => (
        <EarlierMessage key={index} {...message} />
      ))}
      {reply && <Reply text={reply} />}
      {outcome && <p class="quiet small">{outcome}</p>}
    </>
  );
}

export function EarlierTurns({ turns }: { turns: TurnSummary[] }): VNode {
  const [count, setCount] = useState(TURNS_SHOWN);
  const hidden = Math.max(turns.length - count, 0);
  return useMemo(
    () => (
      <>
        {hidden > 0 && (
          <Button look="link" onClick={() => setCount(count + TURNS_SHOWN)}>
            Show {counted(Math.min(hidden, TURNS_SHOWN), "earlier turn")}
          </Button>
        )}
        {turns.slice(hidden).map((turn) => (
          <EarlierTurn key={turn.id} {...turn} />
        ))}
      </>
    ),
    [turns, count],
  );
}
