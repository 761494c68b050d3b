import type { VNode } from "preact";
import type { Changes, PanelCommand } from "../../run/protocol/panel-messages";
import { isActive } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { counted } from "../../run/views/wording";
import { runCommand, send } from "../app/host";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { Disclosure, dotted } from "../ui/layout";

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

/** The proposal in figures, and what can be done with it. */
export function ProposalSummary({ state, changes }: { state: RunState; changes: Changes }): VNode {
  const { file_count, accepted, rejected, undecided } = changes;
  const open = !isActive(state.status);
  const offer = (name: PanelCommand, title: string, look?: "primary" | "link"): VNode => (
    <Button look={look} onClick={() => runCommand(name)}>
      {title}
    </Button>
  );
  const summary = (
    <span class="grow">
      <strong>{counted(file_count, "file")} changed</strong>
      {!open && " so far"}
      <span class="second-line">
        {dotted(
          state.revisions.length > 1 && `revision ${state.revisions.length}`,
          undecided > 0 &&
            (accepted + rejected > 0 ? `${undecided} left` : `${counted(undecided, "change")} to decide`),
          accepted > 0 && `${accepted} accepted`,
          rejected > 0 && `${rejected} rejected`,
        )}
      </span>
    </span>
  );
  return (
    <section class="stack roomy" aria-label="Proposal">
      <Disclosure summary={summary}>{() => <Files changes={changes} />}</Disclosure>
      {open && undecided > 0 && (
        <div class="buttons filled">
          {offer("reviewChanges", "Review Changes", "primary")}
          {offer("acceptAll", "Accept All")}
        </div>
      )}
      {open && (
        <div class="buttons links">
          {offer("tryIt", "Try it", "link")}
          {offer("requestChanges", "Request changes", "link")}
          {undecided > 0 && offer("rejectAll", "Reject all", "link")}
          {accepted + rejected > 0 && offer("undo", "Undo", "link")}
          {offer("commitToBranch", "Commit to a branch", "link")}
        </div>
      )}
    </section>
  );
}
