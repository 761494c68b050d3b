import "./result.css";
import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { listConcerns } from "../../run/views/outcome";
import { runCommand, send } from "../app/host";
import { showAgent } from "../app/navigation";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { WARN } from "../ui/icon";
import { Empty, Paged, Remark, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { ProposalSummary } from "./changes";
import { Cost } from "./cost";
import { Checks, Requirements, Review } from "./verdicts";

function Concerns({ state }: { state: RunState }): VNode | null {
  const concerns = listConcerns(state);
  if (concerns.length === 0) return null;
  return (
    <Section title="Needs attention" remark={concerns.length}>
      <div class="stack roomy">
        <Paged items={concerns}>
          {({ text, path, task }) => (
            <Remark key={`${path} ${task} ${text}`} mark={WARN}>
              <p>{text}</p>
              {path && (
                <Button look="link" onClick={() => send({ type: "review", path })}>
                  {path}
                </Button>
              )}
              {task && (
                <Button look="link" onClick={() => showAgent(task)}>
                  Open {task}
                </Button>
              )}
            </Remark>
          )}
        </Paged>
      </div>
    </Section>
  );
}

function RememberedNotes({ notes }: { notes: string[] }): VNode | null {
  if (notes.length === 0) return null;
  return (
    <Section title="Agents will remember, if you accept" remark={notes.length}>
      <div class="stack">
        <Paged items={notes}>{(note) => <p key={note}>{note}</p>}</Paged>
      </div>
    </Section>
  );
}

export function ResultView({ state }: { state: RunState }): VNode {
  const { changes } = store;
  const building = state.planStage === "approved";
  return (
    <div class="page">
      {state.answer !== undefined && <Markdown text={state.answer} />}
      {!building && state.answer === undefined && (
        <Empty icon="verified">The checks, the review and the proposal appear here once a plan is built.</Empty>
      )}
      <div class="columns">
        <div class="column">
          {changes && changes.file_count > 0 && <ProposalSummary state={state} changes={changes} />}
          <Concerns state={state} />
          {building && <Checks state={state} />}
          {building && <Review state={state} />}
        </div>
        <div class="column">
          {building && <Requirements state={state} />}
          <RememberedNotes notes={state.remembered} />
          <Cost state={state} />
          <div class="buttons links">
            <Button
              look="link"
              icon="markdown"
              label="Markdown, fit for a pull request"
              onClick={() => runCommand("exportReport")}
            >
              Export report
            </Button>
            <Button
              look="link"
              icon="json"
              label="The whole record, as JSON lines"
              onClick={() => runCommand("exportEvents")}
            >
              Export events
            </Button>
          </div>
        </div>
      </div>
    </div>
  );
}
