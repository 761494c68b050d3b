import { randomUUID } from "node:crypto";
import { commitToBranch } from "../proposal/branch";
import { decide, findConflicts } from "../proposal/decide";
import { readProposal } from "../proposal/read";
import { undo } from "../proposal/undo";
import { chosenVersion } from "../proposal/versions";
import { UserError } from "../run/errors";
import type { RunJournal } from "../run/journal";
import { parseUserInput } from "../run/schema/parse";
import type { Version } from "../run/schema/revision";
import { Settings } from "../run/schema/settings";
import { Steer } from "../run/schema/steering";
import { Comment } from "../run/schema/verdicts";
import { serial } from "../run/serial";
import { currentRevision } from "../run/state/fold-proposal";
import { checkResults } from "../run/state/queries";
import { copyOwner } from "../team/agents/environment";
import { check } from "../team/jobs/check";
import { describeCheckFailure } from "../team/scheduler/verification";
import type { Run } from "./api";
import { recoverWrites, withApplyLock } from "./runs/apply-lock";
import { withCommandContext } from "./runs/command-context";
import { refuseFaultyPaths } from "./runs/create";
import { driveRun } from "./runs/drive";
import { saveDigest } from "./runs/list";
import { pruneDaily } from "./runs/prune";
import type { RunRecord } from "./runs/record";
import { applyCommand, tellDriver, whileListening } from "./runs/remote-steering";
import { openProjectWorkspace, type ProjectContext } from "./setup/project-context";
import { loadRunInputs, type RunInputs, readConfig } from "./setup/run-inputs";

/** These hold for one drive only: whoever resumes says again whether anybody is there, and what may be trusted. */
const PER_DRIVE = { unattended: false, sandbox: true };
const BUSY = "The run is still going on. Wait for it, or stop it first.";

/** `prepared` is given for a run that has just been created. */
export async function openRun(project: ProjectContext, record: RunRecord, prepared?: RunInputs): Promise<Run> {
  const { state } = record;
  const workspace = prepared?.workspace ?? (await openProjectWorkspace(project, state.settings.share_secrets));
  const { objects } = workspace;
  const inTurn = serial();
  let fresh = prepared;
  let driving: Promise<unknown> | undefined;
  let stopper = new AbortController();

  function hold<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result> {
    if (driving) return Promise.reject(new UserError(BUSY));
    return inTurn(() => record.hold((journal) => work(journal).finally(() => saveDigest(record))));
  }

  /** Holds the run for work that runs commands, may ask the user, and can be stopped. */
  function occupy<Result>(work: (journal: RunJournal, stopped: AbortSignal) => Promise<Result>): Promise<Result> {
    if (driving) return Promise.reject(new UserError(BUSY));
    stopper = new AbortController();
    const held = hold((journal) => work(journal, stopper.signal)).finally(() => {
      driving = undefined;
    });
    driving = held.catch(() => {});
    return held;
  }

  async function steer(given: Steer): Promise<void> {
    const command = parseUserInput(Steer, given, "the command");
    if (command.type === "edit_plan") await refuseFaultyPaths(command.plan, workspace, readConfig(project));
    if (record.journal) applyCommand(record.journal, command);
    else if (!record.isHeldElsewhere() || !(await tellDriver(record, command)))
      await hold(async (journal) => applyCommand(journal, command));
  }

  async function chosen(): Promise<Version> {
    if (!currentRevision(state)) throw new UserError("This run has no proposal. Resume it, or start another.");
    return chosenVersion(objects, state);
  }

  return {
    id: state.id,
    state,
    steer,
    subscribe: record.subscribe,
    events: record.events,
    driver: () => (driving ? "here" : record.isHeldElsewhere() ? "elsewhere" : "nobody"),

    async drive({ settings, retry = true } = {}) {
      const ready = settings ? undefined : fresh;
      await occupy(async (journal, stopped) => {
        if (state.status === "cancelled") throw new UserError("This run's plan was discarded. Start a new run.");
        if (state.writing) await withApplyLock(project, journal, async () => {});
        const given = { ...state.settings, ...(fresh ? {} : PER_DRIVE), ...settings };
        const inputs = ready ?? (await loadRunInputs(project, parseUserInput(Settings, given, "the settings")));
        fresh = undefined;
        if (!stopped.aborted)
          await whileListening(record, journal, () => driveRun(project, journal, inputs, ready ? undefined : retry));
      });
      await pruneDaily(project);
    },
    async stop() {
      stopper.abort();
      if (record.journal || record.isHeldElsewhere()) await steer({ type: "stop_run" });
      await driving;
    },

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
        const settings = parseUserInput(Settings, { ...state.settings, ...PER_DRIVE, ...given }, "the settings");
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
