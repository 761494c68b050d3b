import "./chat.css";
import type { VNode } from "preact";
import { USER } from "../../run/schema/plan";
import { isUnread } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type ChatEntry, hasCard } from "../../run/views/chat";
import { authorText, counted } from "../../run/views/wording";
import { store } from "../app/store";
import { Concerns } from "../result/concerns";
import { useFollowEnd } from "../ui/follow-end";
import { Activity, Steps } from "./activity";
import { CardView } from "./cards";
import { EarlierTurns } from "./earlier-turns";
import { Reply, UserMessage } from "./messages";
import { StopCard } from "./stop-card";

function AnsweredAsk({ state, id }: { state: RunState; id: string }): VNode | null {
  const ask = state.asks.find((one) => one.id === id);
  if (!ask?.answer || ask.kind === "plan") return null;
  return (
    <>
      <div>
        <p class="quiet small">{authorText(ask.agent)} asked</p>
        <Reply text={ask.text} />
      </div>
      <UserMessage text={ask.answer} />
    </>
  );
}

function Entry({ entry, state }: { entry: ChatEntry; state: RunState }): VNode {
  switch (entry.kind) {
    case "message": {
      const sent = state.messages.find(({ from, at, text }) => from === USER && at === entry.at && text === entry.text);
      return (
        <UserMessage text={entry.text} delivery={{ to: entry.to, isRead: sent !== undefined && !isUnread(sent) }} />
      );
    }
    case "feedback":
      return <UserMessage text={entry.text} />;
    case "reply":
      return <Reply text={entry.text} />;
    case "answered":
      return <AnsweredAsk state={state} id={entry.ask} />;
    case "steps":
      return <Steps count={entry.count} steps={entry.steps} />;
    case "card":
      return <CardView card={entry.card} state={state} />;
  }
}

/** The conversation so far. It follows what is newest until the user scrolls away. */
export function ChatView({ state }: { state: RunState }): VNode {
  const { chat, history } = store;
  const ownMessages = chat?.entries.filter(({ kind }) => kind === "message").length;
  const follow = useFollowEnd(true, ownMessages);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <section class="page chat centred-column" aria-label="Conversation" tabIndex={0} {...follow}>
      {history && <EarlierTurns turns={history.earlier} />}
      <UserMessage text={state.request} />
      {chat && (
        <>
          {chat.earlier > 0 && <p class="quiet small">{counted(chat.earlier, "earlier item")} not shown.</p>}
          <div class="chat-log" role="log">
            {chat.entries.map((entry) => (
              <Entry key={entry.kind === "card" ? entry.card : entry.seq} entry={entry} state={state} />
            ))}
            {!hasCard(chat, "proposal") && <CardView card="proposal" state={state} />}
            <Concerns state={state} />
            <StopCard state={state} />
          </div>
          <Activity state={state} live={chat.live} />
        </>
      )}
      {store.driver === "elsewhere" && <p class="quiet small">Another window or a terminal is driving this run.</p>}
    </section>
  );
}
