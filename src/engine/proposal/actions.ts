import { randomUUID } from "node:crypto";
import { commitToBranch } from "../../proposal/branch";
import { decide, findConflicts } from "../../proposal/decide";
import { readProposal } from "../../proposal/read";
import { undo } from "../../proposal/undo";
import { buildChosenVersion } from "../../proposal/versions";
import { UserError } from "../../run/errors";
import type { RunJournal } from "../../run/journal";
import { parseUserInput } from "../../run/schema/parse";
import type { Version } from "../../run/schema/revision";
import type { Settings, SettingsInput } from "../../run/schema/settings";
import { Comment } from "../../run/schema/verdicts";
import { currentRevision } from "../../run/state/fold-proposal";
import { checkResults } from "../../run/state/queries";
import { copyOwner } from "../../team/agents/environment";
import { check } from "../../team/jobs/check";
import { describeCheckFailure } from "../../team/scheduler/verification";
import type { Workspace } from "../../workspace/workspace";
import { recoverWrites, withApplyLock } from "../runs/apply-lock";
import { withCommandContext } from "../runs/command-context";
import type { RunRecord } from "../runs/record";
import type { ProjectContext } from "../setup/project-context";
import { readConfig } from "../setup/run-inputs";
import type { ProposalActions } from "./api";

/** What the proposal's actions need of an open run. */
export interface OpenRun {
  project: ProjectContext;
  record: RunRecord;
  workspace: Workspace;
  /** Does the work as the journal's only writer. Refused while the run is driven. */
  hold<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result>;
  /** Like `hold`, for work that runs commands, may ask the user, and can be stopped. */
  occupy<Result>(work: (journal: RunJournal, stopped: AbortSignal) => Promise<Result>): Promise<Result>;
  /** The run's settings with the given ones laid over them. */
  resolveSettings(given?: SettingsInput): Settings;
}

export function createProposalActions(run: OpenRun): ProposalActions {
  const { project, record, workspace, hold, occupy, resolveSettings } = run;
  const { state } = record;
  const { objects } = workspace;

  async function chosen(): Promise<Version> {
    if (!currentRevision(state)) throw new UserError("This run has no proposal. Resume it, or start another.");
    return buildChosenVersion(objects, state);
  }

  return {
    proposal: () => readProposal(objects, state),
    async patch() {
      const revision = currentRevision(state);
      if (!revision) return new Uint8Array();
      // `git apply` reads paths from the top of the repository, and silently skips those outside the folder it runs in.
      return objects.patch(revision.base.commit, revision.head.commit, {
        exact: true,
        prefix: await workspace.prefix(),
      });
    },
    async files() {
      const revision = currentRevision(state);
      return revision
        ? (await objects.changes(revision.base.commit, revision.head.commit)).map(({ path }) => path)
        : [];
    },
    async read(side, path) {
      const commit = currentRevision(state)?.[side].commit;
      const file = commit && (await objects.find(commit, [path])).get(path);
      return file ? (await objects.readBlobs([file.blob]))[0] : undefined;
    },
    conflicts: () => findConflicts({ ...project, objects, state }),
    async decide(choice) {
      await recoverWrites(project);
      return hold((journal) => withApplyLock(project, journal, (context) => decide(context, choice)));
    },
    async undo(which) {
      await recoverWrites(project);
      return hold((journal) => withApplyLock(project, journal, (context) => undo(context, which)));
    },
    requestChanges: (given) =>
      hold(async (journal) => {
        const comments = parseUserInput(Comment.array(), given, "the comments").filter(({ text }) => text.trim());
        if (comments.length === 0) throw new UserError("Say what should change.");
        await chosen();
        // Asking again, after a drive that could not start, is not asking twice.
        const unheard = comments.filter(
          (comment) => !state.unrouted.some((known) => JSON.stringify(known) === JSON.stringify(comment)),
        );
        journal.record({ type: "changes_requested", comments: unheard });
      }),

    chosenChecks: async () => (currentRevision(state) ? checkResults(state, (await chosen()).tree) : undefined),
    checkChosen: (signal, given) =>
      occupy(async (journal, stopped) => {
        const version = await chosen();
        const settings = resolveSettings(given);
        journal.record({ type: "settings_changed", settings });
        await withCommandContext(project, { journal, workspace, config: readConfig(project), keys: [] }, (context) =>
          check(context, version, { job: "checks", signal: AbortSignal.any([signal, stopped]) }),
        );
        const stop = state.status === "ready" && describeCheckFailure(checkResults(state, state.head?.tree) ?? []);
        if (stop) journal.record({ type: "status_changed", status: "needs_attention", stop });
        return checkResults(state, version.tree) ?? [];
      }),
    async checkOutChosen() {
      // Not under the run's own name, since a drive that ends releases those.
      const copy = await workspace.claimCopy(`try/${copyOwner(state, randomUUID())}`, (await chosen()).commit);
      await copy.prepareForCommands();
      return { folder: copy.root, release: () => copy.release() };
    },
    commitToBranch: (name) => commitToBranch({ ...project, objects, state }, name),
  };
}
