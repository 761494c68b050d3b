import { randomUUID } from "node:crypto";
import { commitToBranch } from "../proposal/branch";
import { conflictsOf, decide } from "../proposal/decide";
import { readProposal } from "../proposal/read";
import { undo } from "../proposal/undo";
import { chosenVersion } from "../proposal/versions";
import { UserError } from "../run/errors";
import { currentRevision } from "../run/fold-proposal";
import type { Ledger } from "../run/ledger";
import { parseUserInput } from "../run/parse";
import { checkResults } from "../run/queries";
import type { Version } from "../run/revision";
import { serial } from "../run/serial";
import { Settings } from "../run/settings";
import { Steer } from "../run/steering";
import { Comment } from "../run/verdicts";
import { check } from "../team/check";
import { failing } from "../team/settle";
import { copyOwner } from "../team/workbench";
import type { Run } from "./api";
import { saveDigest } from "./catalogue";
import { refuseFaultyPaths } from "./creation";
import { atDesk, recoverDesk } from "./desk";
import { driveRun } from "./driving";
import { type Place, workspaceOf } from "./home";
import { type Preparation, prepare, readConfig } from "./preparation";
import { pruneDaily } from "./pruning";
import type { RunRecord } from "./record";
import { obey, tellDriver, whileListening } from "./remote";
import { withSite } from "./site";

/** These hold for one drive only: whoever resumes says again whether anybody is there, and what may be trusted. */
const PER_DRIVE = { unattended: false, sandbox: true };
const BUSY = "The run is still going on. Wait for it, or stop it first.";

/** `prepared` is given for a run that has just been created. */
export async function openRun(place: Place, record: RunRecord, prepared?: Preparation): Promise<Run> {
  const { state } = record;
  const workspace = prepared?.workspace ?? (await workspaceOf(place, state.settings.share_secrets));
  const { objects } = workspace;
  const inTurn = serial();
  let fresh = prepared;
  let driving: Promise<unknown> | undefined;
  let stopper = new AbortController();

  function hold<Result>(work: (ledger: Ledger) => Promise<Result>): Promise<Result> {
    if (driving) return Promise.reject(new UserError(BUSY));
    return inTurn(() => record.hold((ledger) => work(ledger).finally(() => saveDigest(record))));
  }

  /** Holds the run for work that runs commands, may ask the user, and can be stopped. */
  function occupy<Result>(work: (ledger: Ledger, stopped: AbortSignal) => Promise<Result>): Promise<Result> {
    if (driving) return Promise.reject(new UserError(BUSY));
    stopper = new AbortController();
    const held = hold((ledger) => work(ledger, stopper.signal)).finally(() => {
      driving = undefined;
    });
    driving = held.catch(() => {});
    return held;
  }

  async function steer(given: Steer): Promise<void> {
    const command = parseUserInput(Steer, given, "the command");
    if (command.type === "edit_plan") await refuseFaultyPaths(command.plan, workspace, readConfig(place));
    if (record.ledger) obey(record.ledger, command);
    else if (!record.isHeldElsewhere() || !(await tellDriver(record, command)))
      await hold(async (ledger) => obey(ledger, command));
  }

  async function chosen(): Promise<Version> {
    if (!currentRevision(state)) throw new UserError("This run has no proposal. Resume it, or start another.");
    return chosenVersion(objects, state);
  }

  return {
    ...{ id: state.id, state, steer, subscribe: record.subscribe, events: record.events },
    driver: () => (driving ? "here" : record.isHeldElsewhere() ? "elsewhere" : "nobody"),

    async drive({ settings, retry = true } = {}) {
      const ready = settings ? undefined : fresh;
      await occupy(async (ledger, stopped) => {
        if (state.status === "cancelled") throw new UserError("This run's plan was discarded. Start a new run.");
        if (state.writing) await atDesk(place, ledger, async () => {});
        const given = { ...state.settings, ...(fresh ? {} : PER_DRIVE), ...settings };
        const preparation = ready ?? (await prepare(place, parseUserInput(Settings, given, "the settings")));
        fresh = undefined;
        if (!stopped.aborted)
          await whileListening(record, ledger, () => driveRun(place, ledger, preparation, ready ? undefined : retry));
      });
      await pruneDaily(place);
    },
    async stop() {
      stopper.abort();
      if (record.ledger || record.isHeldElsewhere()) await steer({ type: "stop_run" });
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
    conflicts: () => conflictsOf({ ...place, objects, state }),
    async decide(choice) {
      await recoverDesk(place);
      return hold((ledger) => atDesk(place, ledger, (desk) => decide(desk, choice)));
    },
    async undo(which) {
      await recoverDesk(place);
      return hold((ledger) => atDesk(place, ledger, (desk) => undo(desk, which)));
    },
    requestChanges: (given) =>
      hold(async (ledger) => {
        const comments = parseUserInput(Comment.array(), given, "the comments").filter(({ text }) => text.trim());
        if (comments.length === 0) throw new UserError("Say what should change.");
        await chosen();
        // Asking again, after a drive that could not start, is not asking twice.
        const unheard = comments.filter(
          (comment) => !state.unrouted.some((known) => JSON.stringify(known) === JSON.stringify(comment)),
        );
        ledger.record({ type: "changes_requested", comments: unheard });
      }),

    chosenChecks: async () => (currentRevision(state) ? checkResults(state, (await chosen()).tree) : undefined),
    checkChosen: (signal, given) =>
      occupy(async (ledger, stopped) => {
        const version = await chosen();
        const settings = parseUserInput(Settings, { ...state.settings, ...PER_DRIVE, ...given }, "the settings");
        ledger.record({ type: "settings_changed", settings });
        await withSite(place, { ledger, workspace, config: readConfig(place), keys: [] }, (site) =>
          check(site, version, { job: "checks", signal: AbortSignal.any([signal, stopped]) }),
        );
        const stop = state.status === "ready" && failing(checkResults(state, state.head?.tree) ?? []);
        if (stop) ledger.record({ type: "status_changed", status: "needs_attention", stop });
        return checkResults(state, version.tree) ?? [];
      }),
    async checkOutChosen() {
      // Not under the run's own name, since a drive that ends releases those.
      const copy = await workspace.claimCopy(`try/${copyOwner(state, randomUUID())}`, (await chosen()).commit);
      await copy.prepareForCommands();
      return { folder: copy.root, release: () => copy.release() };
    },
    commitToBranch: (name) => commitToBranch({ ...place, objects, state }, name),
  };
}
