import type { ApplyContext } from "../../proposal/apply-context";
import { decide } from "../../proposal/decide";
import type { FileChange } from "../../proposal/diff/hunks";
import { findFlags } from "../../proposal/flags";
import type { Applied, Undone } from "../../proposal/proposal";
import { readStatus } from "../../proposal/status/status";
import { undo } from "../../proposal/undo";
import { toDroppedHunk } from "../../proposal/versions";
import { recoverInterrupted } from "../../proposal/write/interrupted";
import { UserError } from "../../run/errors";
import type { RunJournal } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { EVERYONE, USER } from "../../run/schema/plan";
import type { Choice } from "../../run/schema/revision";
import { findOpenOwner } from "../../run/state/fold-proposal";
import { isActive } from "../../run/state/queries";
import { truncateMiddle } from "../../text/truncate";
import type { ProposalActions } from "./api";
import { withApplyLock } from "./apply-lock";
import type { OpenRun } from "./open-run";

function describeRejection(changes: readonly FileChange[], ids: readonly string[]): string {
  const hunks = changes.flatMap((change) =>
    change.hunks.filter(({ id }) => ids.includes(id)).map((hunk) => toDroppedHunk(change, hunk, "rejected")),
  );
  const paths = [...new Set(hunks.map(({ path }) => path))].join(", ");
  const text = `I rejected changes to ${paths}. They are still in your copy, but will not be applied: do not build on them.`;
  const patches = hunks.map(({ path, patch }) => `${path}\n${patch}`);
  return truncateMiddle([text, ...patches].join("\n\n"), LIMITS.messageCharacters);
}

async function decideWhileWorking(context: ApplyContext, choice: Partial<Choice>): Promise<Applied> {
  const { state } = context;
  const changes = (await readStatus(context))?.changes ?? [];
  const ids = new Set([choice.accept, choice.reject, choice.reopen, choice.resolve].flatMap((some) => some ?? []));
  for (const { path } of changes.filter(({ hunks }) => hunks.some(({ id }) => ids.has(id)))) {
    const owner = findOpenOwner(state, path);
    if (owner) throw new UserError(`The task ${owner} may still change ${path}. Decide on it when that task is done.`);
  }
  const decisionsBefore = state.decisions.length;
  const applied = await decide(context, choice);
  const rejected = state.decisions[decisionsBefore]?.reject ?? [];
  if (rejected.length > 0)
    context.record({ type: "message_sent", from: USER, to: EVERYONE, text: describeRejection(changes, rejected) });
  return applied;
}

/** An undo can offer hunks again that the flags no longer cover. */
async function undoAndFlag(context: ApplyContext, which: "last" | "all"): Promise<Undone> {
  const { objects, folder, state } = context;
  const before = { base: state.base, head: state.head };
  const undone = await undo(context, which);
  const { base, head } = state;
  if (!base || !head || isActive(state.status) || (base === before.base && head === before.head)) return undone;
  const found = await findFlags(objects, base.commit, head.commit, { folder, secrets: state.withheld });
  const added = found.filter((flag) => !state.flags.some(({ path, kind }) => path === flag.path && kind === flag.kind));
  if (added.length > 0) context.record({ type: "changes_flagged", tree: head.tree, flags: [...state.flags, ...added] });
  return undone;
}

/** The actions that write the user's files. */
export function createDeciding(run: OpenRun): Pick<ProposalActions, "decide" | "undo" | "recover"> {
  const { project, record, workspace, hold } = run;
  const { state } = record;

  function write<Result>(work: (context: ApplyContext) => Promise<Result>): Promise<Result> {
    const withLock = (journal: RunJournal): Promise<Result> => withApplyLock(project, workspace.objects, journal, work);
    if (record.journal && isActive(state.status)) return record.share(withLock);
    return hold((journal) => {
      // The run's process died. Pausing it opens what it had built to decisions.
      if (isActive(state.status)) {
        const stop = { name: "interrupted", message: "The run was interrupted." } as const;
        journal.record({ type: "status_changed", status: "paused", stop });
      }
      return withLock(journal);
    });
  }

  return {
    decide: (choice) => write((context) => (isActive(state.status) ? decideWhileWorking : decide)(context, choice)),
    undo: (which) => write((context) => undoAndFlag(context, which)),
    recover: (how) => write((context) => recoverInterrupted(context, how)),
  };
}
