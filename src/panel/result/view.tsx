import "./result.css";
import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { runCommand } from "../app/host";
import { store } from "../app/store";
import { Button } from "../ui/button";
import { Empty, Paged, Section } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { ProposalSummary } from "./changes";
import { Concerns } from "./concerns";
import { Cost } from "./cost";
import { ProofSection } from "./proof";
import { Checks, Review } from "./verdicts";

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
  const isReviewed = building || state.reviews.length > 0;
  return (
    <div class="page">
      {state.answer !== undefined && <Markdown text={state.answer} />}
      {!building && !isReviewed && state.answer === undefined && (
        <Empty icon="verified">The checks, the review and the proposal appear here once a change is made.</Empty>
      )}
      <div class="columns">
        <div class="column">
          <ProofSection state={state} />
          {changes && changes.file_count > 0 && <ProposalSummary state={state} changes={changes} />}
          <Concerns state={state} />
        </div>
        <div class="column">
          {building && <Checks state={state} />}
          {isReviewed && <Review state={state} />}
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
