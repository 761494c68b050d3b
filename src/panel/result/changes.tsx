import type { VNode } from "preact";
import type { Changes, PanelCommand } from "../../run/protocol/panel-messages";
import type { RunState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { runCommand, send } from "../app/host";
import { isDriven, store } from "../app/store";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { Disclosure, dotted } from "../ui/layout";

/** A longer list starts closed. */
const FILES_OPEN = 4;
const KIND_ICONS: Record<string, string> = { added: "diff-added", removed: "diff-removed", renamed: "diff-renamed" };

function Files({ changes: { files, file_count } }: { changes: Changes }): VNode {
  return (
    <div>
      {files.map(({ path, kind, added, removed, undecided }) => (
        <button key={path} type="button" class="line" title={path} onClick={() => send({ type: "review", path })}>
          {undecided > 0 ? (
            <Icon icon={KIND_ICONS[kind] ?? "diff-modified"} tone="quiet" label={kind} />
          ) : (
            <Icon icon="check" tone="quiet" label="decided" />
          )}
          <span class="clipped grow">{path}</span>
          <span class="figure">{[added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(" ")}</span>
        </button>
      ))}
      {file_count > files.length && <p class="quiet small">The Changes view lists all {file_count}.</p>}
    </div>
  );
}

function describeDecisions({ accepted, rejected, undecided }: Changes): string {
  return dotted(
    undecided > 0 && (accepted + rejected > 0 ? `${undecided} left` : `${counted(undecided, "change")} to decide`),
    accepted > 0 && `${accepted} accepted`,
    rejected > 0 && `${rejected} rejected`,
  );
}

/** The proposal's files, and the less common things to do with it. */
export function ProposalSummary({ state, changes }: { state: RunState; changes: Changes }): VNode {
  const { file_count, accepted, rejected, undecided } = changes;
  const isFinal = !isDriven();
  // Each keeps its place, so that none moves under the pointer when another has done its work.
  const offer = (name: PanelCommand, title: string, enabled = true): VNode => (
    <Button look="link" disabled={!enabled} onClick={() => runCommand(name)}>
      {title}
    </Button>
  );
  const revision =
    store.changes?.run === state.id && state.revisions.length > 1 && `revision ${state.revisions.length}`;
  const summary = (
    <span class="grow">
      <strong>{counted(file_count, "file")} changed</strong>
      {!isFinal && " so far"}
      <span class="second-line">{dotted(revision, describeDecisions(changes))}</span>
    </span>
  );
  return (
    <section class="stack" aria-label="Proposal">
      <Disclosure summary={summary} open={file_count <= FILES_OPEN}>
        {() => <Files changes={changes} />}
      </Disclosure>
      {isFinal && (
        <div class="buttons links">
          {offer("tryIt", "Try it")}
          {offer("rejectAll", "Reject all", undecided > 0)}
          {offer("undo", "Undo", accepted + rejected > 0)}
          {offer("commitToBranch", "Commit…")}
        </div>
      )}
    </section>
  );
}

/** The open proposal in one line. It can be read as soon as there is one, while the checks and the review go on. */
export function ChangesBar(): VNode | null {
  const { changes } = store;
  if (!changes || changes.undecided === 0) return null;
  return (
    <section class="changes-bar" aria-label="Changes to decide">
      <span class="clipped grow" title={describeDecisions(changes)}>
        {counted(changes.undecided, "change")}
      </span>
      <Button look="primary" label="Opens the first change" onClick={() => runCommand("reviewChanges")}>
        Review
      </Button>
      <Button delayed disabled={isDriven()} onClick={() => runCommand("acceptAll")}>
        Accept All
      </Button>
    </section>
  );
}
