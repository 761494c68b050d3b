import { randomUUID } from "node:crypto";
import { commitToBranch } from "../../proposal/branch/branch";
import { readChoice } from "../../proposal/choice";
import { findConflicts, markConflicts } from "../../proposal/decide";
import { listNextSteps } from "../../proposal/guide/next-steps";
import { readProposal } from "../../proposal/read";
import { readStatus } from "../../proposal/status/status";
import { UserError } from "../../run/errors";
import { parseUserInput } from "../../run/schema/parse";
import type { Version } from "../../run/schema/revision";
import { Comment } from "../../run/schema/verdicts";
import { currentRevision } from "../../run/state/fold-proposal";
import { checkResults, isActive } from "../../run/state/queries";
import { copyOwner } from "../../team/agents/environment";
import { check } from "../../team/jobs/check";
import { describeCheckFailure } from "../../team/scheduler/verification";
import { withCommandContext } from "../runs/command-context";
import { readConfig } from "../setup/config";
import type { ProposalActions } from "./api";
import { createProposalContext } from "./apply-lock";
import { createDeciding } from "./deciding";
import type { OpenRun } from "./open-run";
import { saveScreenshots } from "./screenshots";

const NO_PROPOSAL = "This run has no proposal. Resume it, or start another.";

export function createProposalActions(run: OpenRun): ProposalActions {
  const { project, record, workspace, hold, holdWhileWorking, resolveSettings } = run;
  const { state } = record;
  const { objects } = workspace;
  const context = createProposalContext(project, objects, state);

  async function readChosen(branch?: string): ReturnType<typeof readChoice> {
    if (!currentRevision(state)) return undefined;
    // While the team works, no verdict is final, and a snapshot after every merge would only slow it down.
    const isWorking = isActive(state.status) && branch === undefined;
    return readChoice(context, isWorking ? undefined : await workspace.snapshot(), branch);
  }

  async function buildChosen(branch?: string): Promise<Version> {
    const chosen = await readChosen(branch);
    if (!chosen) throw new UserError(NO_PROPOSAL);
    return chosen.version;
  }

  return {
    ...createDeciding(run),
    proposal: () => readProposal(context),
    nextSteps: () => listNextSteps(context),
    saveScreenshots: () => saveScreenshots(state, record.dir),
    async patch() {
      const revision = currentRevision(state);
      if (!revision) return new Uint8Array();
      return objects.patch(revision.base.commit, revision.head.commit, { exact: true });
    },
    async files() {
      const revision = currentRevision(state);
      if (!revision) return [];
      const changed = (await objects.changes(revision.base.commit, revision.head.commit)).map(({ path }) => path);
      const status = state.decisions.some(({ fixes }) => fixes.length > 0) ? await readStatus(context) : undefined;
      const fixed = status?.fixes.filter(({ finding }) => status.takenFixes.includes(finding)) ?? [];
      return [...new Set([...changed, ...fixed.map(({ path }) => path)])];
    },
    async read(side, path) {
      const commit = currentRevision(state)?.[side].commit;
      const file = commit && (await objects.find(commit, [path])).get(path);
      return file ? (await objects.readBlobs([file.blob]))[0] : undefined;
    },
    conflicts: () => findConflicts(context),
    markConflicts: (path) => markConflicts(context, path),
    requestChanges: (given) =>
      hold(async (journal) => {
        const comments = parseUserInput(Comment.array(), given, "the comments").filter(({ text }) => text.trim());
        if (comments.length === 0) throw new UserError("Say what should change.");
        if (!currentRevision(state)) throw new UserError(NO_PROPOSAL);
        // Asking again, after a drive that could not start, is not asking twice.
        const unheard = comments.filter(
          (comment) => !state.unrouted.some((known) => JSON.stringify(known) === JSON.stringify(comment)),
        );
        journal.record({ type: "changes_requested", comments: unheard });
      }),

    choice: async (branch) => (await readChosen(branch))?.status,
    chosenChecks: async () => (await readChosen())?.status.checks,
    checkChosen: (signal, given, branch) =>
      holdWhileWorking(async (journal, stopped) => {
        const version = await buildChosen(branch);
        const settings = resolveSettings(given);
        journal.record({ type: "settings_changed", settings });
        await withCommandContext(
          project,
          { journal, workspace, config: readConfig(project, state.prefix), keys: [] },
          (commands) => check(commands, version, { key: "checks", signal: AbortSignal.any([signal, stopped]) }),
        );
        const stop =
          state.status === "ready" && describeCheckFailure(state, checkResults(state, state.head?.tree) ?? []);
        if (stop) journal.record({ type: "status_changed", status: "needs_attention", stop });
        return checkResults(state, version.tree) ?? [];
      }),
    async checkOutChosen() {
      // Not under the run's own name, since a drive that ends releases those.
      const copy = await workspace.claimCopy(`try/${copyOwner(state, randomUUID())}`, (await buildChosen()).commit);
      await copy.prepareForCommands();
      return { folder: copy.folder, release: () => copy.release() };
    },
    commitToBranch: (name) => commitToBranch(context, name),
  };
}
