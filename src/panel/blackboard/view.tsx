import type { VNode } from "preact";
import { RESERVED_KEY } from "../../run/schema/plan";
import { currentValue, findEntry } from "../../run/state/queries";
import type { BoardEntry, RunState } from "../../run/state/state";
import { authorText, counted } from "../../run/views/wording";
import { openEntry, showEntry } from "../app/navigation";
import { isReplay } from "../app/status";
import { Button } from "../ui/button";
import { dotted, Empty, Paged } from "../ui/layout";
import { DetailHead, Row, Split } from "../ui/split";
import { entryMark, getNamespace, listUsers, Versions } from "./entry";
import { Messages } from "./messages";
import { PostForm, posting } from "./post";

// No key starts with a space, so these name rows that are no entries.
const MESSAGES = " messages";
const NEW = " new";

/** What agents and the user posted comes before what Crewboard did. */
function inOrder(a: BoardEntry, b: BoardEntry): number {
  const late = ({ key }: BoardEntry): number => Number(RESERVED_KEY.test(key));
  return late(a) - late(b) || getNamespace(a).localeCompare(getNamespace(b));
}

function EntryRow({ entry, state, heads }: { entry: BoardEntry; state: RunState; heads: boolean }): VNode {
  const { key, history } = entry;
  const namespace = getNamespace(entry);
  const users = listUsers(state, entry);
  return (
    <>
      {heads && <h2 class="group">{namespace || "general"}</h2>}
      <Row
        id={key}
        mark={entryMark(entry)}
        title={(namespace && key.slice(namespace.length + 1)) || key}
        aside={`v${history.length}`}
        detail={dotted(
          `by ${authorText(history.at(-1)?.author ?? "")}`,
          users.length > 0 && `used by ${users.join(", ")}`,
        )}
        current={key === openEntry.get()}
        onOpen={() => showEntry(key)}
      />
    </>
  );
}

function List({ state }: { state: RunState }): VNode {
  const entries = state.board.toSorted(inOrder);
  const firsts = new Map(entries.toReversed().map((entry) => [getNamespace(entry), entry]));
  const last = state.messages.at(-1);
  function begin(): void {
    if (posting.get()?.version !== undefined || !posting.get()) posting.set({ key: "", value: "" });
    showEntry(NEW);
  }
  return (
    <>
      {last && (
        <Row
          id={MESSAGES}
          mark={{ icon: "comment-discussion", tone: "quiet" }}
          title="Messages"
          aside={String(state.messages.length)}
          detail={`${authorText(last.from)}: ${last.text.slice(0, 200)}`}
          current={openEntry.get() === MESSAGES}
          onOpen={() => showEntry(MESSAGES)}
        />
      )}
      <Paged items={entries}>
        {(entry) => (
          <EntryRow key={entry.key} entry={entry} state={state} heads={firsts.get(getNamespace(entry)) === entry} />
        )}
      </Paged>
      {entries.length === 0 && (
        <Empty icon="note">Contracts, summaries and results appear here once the plan is approved.</Empty>
      )}
      {state.planStage === "approved" && !isReplay(state) && (
        <div class="list-end">
          <Button look="link" icon="add" onClick={begin}>
            Post an entry
          </Button>
        </div>
      )}
    </>
  );
}

function Detail({ title, tools, children }: { title: string; tools?: VNode | false; children: VNode }): VNode {
  return (
    <>
      <DetailHead title={title} onBack={() => openEntry.set(undefined)}>
        {tools}
      </DetailHead>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <section class="page entry" aria-label={title} tabIndex={0}>
        {children}
      </section>
    </>
  );
}

function renderDetail(state: RunState, key: string): VNode | undefined {
  const post = posting.get();
  if (key === MESSAGES)
    return (
      <Detail title={counted(state.messages.length, "message")}>
        <Messages messages={state.messages} />
      </Detail>
    );
  if (post && key === (post.version === undefined ? NEW : post.key))
    return (
      <Detail title={key === NEW ? "New entry" : key}>
        <PostForm state={state} post={post} />
      </Detail>
    );
  const entry = findEntry(state, key);
  if (!entry) return undefined;
  const users = listUsers(state, entry);
  const facts = dotted(entry.contract && "Contract", entry.path, users.length > 0 && `used by ${users.join(", ")}`);
  const edit = (): void => posting.set({ key, value: currentValue(entry), version: entry.history.length });
  return (
    <Detail
      title={key}
      tools={
        !RESERVED_KEY.test(key) && !isReplay(state) && <Button icon="edit" label="Change this entry" onClick={edit} />
      }
    >
      <div class="stack">
        {facts && <p class="quiet small">{facts}</p>}
        <Versions key={key} entry={entry} />
      </div>
    </Detail>
  );
}

export function BoardView({ state }: { state: RunState }): VNode {
  const key = openEntry.get();
  const detail = key === undefined ? undefined : renderDetail(state, key);
  return (
    <Split list={<List state={state} />} open={detail && key}>
      {detail ?? <Empty icon="note">Choose an entry to read it and compare its versions.</Empty>}
    </Split>
  );
}
