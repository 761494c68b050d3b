import { Fragment, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { USER } from "../../run/schema/plan";
import type { TurnSummary } from "../../run/views/turn";
import { counted } from "../../run/views/wording";
import { Button } from "../ui/button";
import { Reply, UserMessage } from "./messages";

const TURNS_SHOWN = 20;

function EarlierTurn({ request, messages, reply }: TurnSummary): VNode {
  return (
    <>
      <UserMessage text={request} />
      {messages.map(({ from, to, text, read }, index) => (
        <Fragment key={index}>
          {from === USER ? <UserMessage text={text} delivery={{ to, isRead: read }} /> : <Reply text={text} />}
        </Fragment>
      ))}
      {reply && <Reply text={reply} />}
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
