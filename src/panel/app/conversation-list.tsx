import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { ConversationRow } from "../../run/protocol/panel-messages";
import { dollarsText } from "../../run/views/wording";
import { Button } from "../ui/button";
import { dotted, Remark } from "../ui/layout";
import { Row } from "../ui/split";
import { runCommand, send } from "./host";
import { showsList } from "./navigation";
import { PHASE_MARKS } from "./status";
import { store } from "./store";

const INTRODUCTION = [
  ["comment-discussion", "Ask about your code, or ask for a change. A small one is made at once."],
  ["organization", "Big work gets a plan for you to approve, and a team builds its tasks at the same time."],
  ["beaker", "Your checks run on the result, and a reviewer goes over it."],
  ["diff", "You accept it hunk by hunk. No file changes before that."],
] as const;

function formatTime(at: number): string {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, today ? { timeStyle: "short" } : { month: "short", day: "numeric" });
}

function Item({ row: { id, title, phase, needs_user, at, cost_usd, folder } }: { row: ConversationRow }): VNode {
  async function open(): Promise<void> {
    if (await send({ type: "open_conversation", id })) showsList.set(false);
  }
  return (
    <Row
      id={id}
      mark={PHASE_MARKS[phase.kind]}
      title={title.slice(0, 200)}
      aside={needs_user && <span class="count">Needs you</span>}
      detail={dotted(phase.words, cost_usd !== null && dollarsText(cost_usd), folder)}
      detailAside={formatTime(at)}
      onOpen={open}
    />
  );
}

function Welcome(): VNode {
  return (
    <div class="stack roomy">
      {INTRODUCTION.map(([icon, text]) => (
        <Remark key={icon} mark={{ icon, tone: "quiet" }}>
          <p class="quiet">{text}</p>
        </Remark>
      ))}
      <div class="buttons">
        <Button label="Plays a recorded run on an example, with no key" onClick={() => runCommand("runDemo")}>
          Run the Demo
        </Button>
        <Button onClick={() => runCommand("chooseModel")}>Choose Model</Button>
      </div>
    </div>
  );
}

/** Every conversation with its state. On this page, the composer starts a new one. */
export function ConversationList(): VNode {
  useEffect(() => void send({ type: "list_conversations" }), []);
  const rows = store.conversations;
  return (
    <>
      <header class="header">
        <h1 class="grow clipped">{rows?.length === 0 ? "What shall we do?" : "Conversations"}</h1>
        <Button
          look="link"
          label="Sets the reviewer on your uncommitted changes"
          onClick={() => runCommand("reviewMyChanges")}
        >
          Review my changes
        </Button>
      </header>
      <main class="page centred-column">
        {rows?.length === 0 && <Welcome />}
        <div class="bleed">
          {rows?.map((row) => (
            <Item key={row.id} row={row} />
          ))}
        </div>
      </main>
    </>
  );
}
