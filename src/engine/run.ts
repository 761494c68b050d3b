import { UserError } from "../run/errors";
import type { RunJournal } from "../run/journal";
import { parseUserInput } from "../run/schema/parse";
import { Settings, type SettingsInput } from "../run/schema/settings";
import { Steer } from "../run/schema/steering";
import { serial } from "../run/serial";
import type { Run } from "./api";
import { createProposalActions } from "./proposal/actions";
import { requireWritesClosed } from "./proposal/apply-lock";
import { refuseFaultyPaths } from "./runs/create";
import { driveRun } from "./runs/drive";
import { saveDigest } from "./runs/list";
import { pruneDaily } from "./runs/prune";
import type { RunRecord } from "./runs/record";
import { applyCommand, tellDriver, whileListening } from "./runs/remote-steering";
import { readConfig } from "./setup/config";
import { openProjectWorkspace, type ProjectContext } from "./setup/project-context";
import { loadRunInputs, type RunInputs } from "./setup/run-inputs";

/** These hold for one drive only: whoever resumes says again whether anybody is there, and what may be trusted. */
const PER_DRIVE = { unattended: false, sandbox: true };
const BUSY = "The run is still going on. Wait for it, or stop it first.";

/** `prepared` is given for a run that has just been created. */
export async function openRun(project: ProjectContext, record: RunRecord, prepared?: RunInputs): Promise<Run> {
  const { state } = record;
  const workspace =
    prepared?.workspace ?? (await openProjectWorkspace(project, state.prefix, state.settings.share_secrets));
  const inTurn = serial();
  let fresh = prepared;
  let driving: Promise<unknown> | undefined;
  let stopper = new AbortController();

  function hold<Result>(work: (journal: RunJournal) => Promise<Result>): Promise<Result> {
    if (driving) return Promise.reject(new UserError(BUSY));
    return inTurn(() => record.hold((journal) => work(journal).finally(() => saveDigest(record))));
  }

  /** Holds the run for work that runs commands, may ask the user, and can be stopped. */
  function holdWhileWorking<Result>(
    work: (journal: RunJournal, stopped: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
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
    if (command.type === "edit_plan")
      await refuseFaultyPaths(command.plan, workspace, readConfig(project, state.prefix));
    if (record.journal) return applyCommand(record.journal, command);
    if (record.isHeldElsewhere()) {
      const wasDelivered = await tellDriver(record, command);
      if (wasDelivered) return;
    }
    await hold(async (journal) => applyCommand(journal, command));
  }

  const resolveSettings = (given?: SettingsInput): Settings =>
    parseUserInput(Settings, { ...state.settings, ...PER_DRIVE, ...given }, "the settings");

  return {
    ...createProposalActions({ project, record, workspace, hold, holdWhileWorking, resolveSettings }),
    id: state.id,
    state,
    steer,
    subscribe: record.subscribe,
    events: record.events,
    driver: () => (driving ? "here" : record.isHeldElsewhere() ? "elsewhere" : "nobody"),

    async drive({ settings, retry = true } = {}) {
      const ready = settings ? undefined : fresh;
      await holdWhileWorking(async (journal, stopped) => {
        if (state.status === "cancelled") throw new UserError("This run's plan was discarded. Start a new run.");
        await requireWritesClosed(project, workspace.objects, journal);
        const given = { ...state.settings, ...(fresh ? {} : PER_DRIVE), ...settings };
        const inputs =
          ready ?? (await loadRunInputs(project, parseUserInput(Settings, given, "the settings"), state.prefix));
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
  };
}
