import type { Prompt } from "../../agent/agent";
import { Refusal } from "../../run/errors";
import { matcher } from "../../run/glob";
import type { Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import type { RunState } from "../../run/state/state";
import { type CommandResult, WorkerLost } from "../../sandbox/shell";
import { truncateMiddle } from "../../text/truncate";
import type { CommandRequest, Navigating, Ran, Recording, Running } from "../../tools/context";
import type { Change, Copy } from "../../workspace/workspace";
import type { CommandContext } from "../context";
import { awaitFirstBuild } from "../jobs/first-build";
import { trackBackgroundCommands } from "./background";
import { trackNewErrors } from "./error-news";
import { guardCopy } from "./guarded-copy";
import { openCopyLanguages } from "./language";

/** A copy in which commands can run, and the processes that last from one of them to the next. */
export interface Environment extends Recording, Running, Navigating {
  copy: Copy;
  reportNewErrors(edited: readonly string[], signal: AbortSignal): Promise<Prompt | undefined>;
  /** Runs the plan's setup unless the copy has had it for these inputs. Gives its result if it ran and failed. */
  setUp(waiter: Waiter, onOutput?: CommandRequest["onOutput"]): Promise<CommandResult | undefined>;
  /** Whether setup, and not the agent, made this change. */
  isFromSetup(change: Change): boolean;
  /** Gets ready for a first command in the background. */
  warm(signal: AbortSignal): void;
  /** Ends its services, background commands and language servers. The copy stays. */
  close(): Promise<void>;
}

const SETUP_OUTPUT_CHARACTERS = 4_000;
const MOVED =
  "The worker that ran your commands was lost, and another takes over. Your files are as the last finished command and your edits left them. Background commands, services' data and files that git ignores are gone.";
const CUT_OFF = `This command was cut off, and its output is lost. It was not run again, and none of its changes to files were kept. ${MOVED}`;

export function copyOwner({ id }: RunState, job: string): string {
  return `${id}/${job}`;
}

export const toSignature = ({ path, after }: Pick<Change, "path" | "after">): string =>
  `${after?.blob} ${after?.mode} ${path}`;

/** Whether a copy of `commit` needs the setup, which last ran there on `setUpAt`, or else in the user's folder. */
export async function isSetupDue(
  { journal: { state }, workspace: { objects }, runner }: CommandContext,
  commit: string,
  setUpAt?: string,
): Promise<boolean> {
  const { setup, setup_done, setup_inputs = ["**"] } = runner.getSetup();
  const last = setUpAt ?? (setup_done === setup ? state.base?.commit : undefined);
  if (last === undefined) return true;
  if (last === commit) return false;
  const isInput = matcher(setup_inputs);
  return (await objects.changes(last, commit)).some(({ path }) => isInput(path));
}

export function createEnvironment(context: CommandContext, unguarded: Copy): Environment {
  const { journal, workspace, runner, access } = context;
  const session = runner.openSession(unguarded);
  const background = trackBackgroundCommands(session.start);
  const copy = guardCopy(unguarded, { ...session, endWriters: () => background.interrupt().then(session.endWriters) });
  const languages = openCopyLanguages(context, copy, session.connect);
  const mask = async (text: string): Promise<string> => (await workspace.scanSecrets()).mask(text);
  const findNewErrors = trackNewErrors(languages, copy.base, mask);
  const fromSetup = new Set<string>();
  let setUpAt: string | undefined;
  /** How many hosts were allowed when setup last failed. One more may be what it lacked. */
  let failedWithHosts: number | undefined;
  let lastLook: Change[] | undefined;

  async function needsSetup(): Promise<boolean> {
    if (failedWithHosts !== undefined && failedWithHosts < journal.state.allowedHosts.length) return true;
    return isSetupDue(context, copy.base, setUpAt);
  }

  async function setUp(waiter: Waiter, onOutput?: CommandRequest["onOutput"]): Promise<CommandResult | undefined> {
    const command = runner.getSetup().setup?.trim();
    if (!command || !(await needsSetup())) return undefined;
    const before = new Set((await copy.capture()).map(toSignature));
    const request = { command, seconds: LIMITS.commandSeconds, isCheck: true, isSetup: true, onOutput };
    const result = await runner.run(copy, request, waiter);
    for (const signature of (await copy.capture()).map(toSignature))
      if (!before.has(signature)) fromSetup.add(signature);
    setUpAt = copy.base;
    failedWithHosts = result.exit === 0 ? undefined : journal.state.allowedHosts.length;
    return result.exit === 0 ? undefined : result;
  }

  /** A command that worked without a host did not need it. */
  async function hostRemarks({ exit, blockedHosts }: CommandResult, waiter: Waiter): Promise<string[]> {
    const wanted = exit === 0 ? [] : blockedHosts.slice(0, LIMITS.hostsAsked);
    const allowed = await access.askForHosts(wanted, waiter);
    return wanted.map((host) => {
      const advice = allowed.includes(host)
        ? "The user has now allowed it, so run the command again."
        : "Do without it.";
      return `[The sandbox blocked ${host}. ${advice}]`;
    });
  }

  async function takeBackgroundNews(waiter: Waiter): Promise<string[]> {
    const { remarks, results } = await background.takeNews();
    for (const ended of results) remarks.push(...(await hostRemarks(ended, waiter)));
    return remarks;
  }

  async function execute(request: CommandRequest, waiter: Waiter): Promise<Omit<Ran, "remarks">> {
    if (request.stop !== undefined) await background.stop(request.stop);
    if (request.isCheck) return runner.run(copy, request, waiter);
    await background.restart(waiter);
    return request.background ? background.add(request, waiter) : session.run(request, waiter);
  }

  async function setUpAndRun(request: CommandRequest, waiter: Waiter): Promise<Ran> {
    const remarks: string[] = [];
    const failed = await setUp(waiter, request.onOutput).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      remarks.push("[Setup was not allowed to run.]");
      return undefined;
    });
    if (failed) {
      remarks.push(
        `[Before this command, the project's setup failed:\n${truncateMiddle(failed.output, SETUP_OUTPUT_CHARACTERS)}]`,
      );
      remarks.push(...(await hostRemarks(failed, waiter)));
    }
    const result = await execute(request, waiter).catch((error: unknown) => {
      // A check is the engine's, and safe to repeat. Whether to repeat any other command is for the agent to say.
      if (!(error instanceof WorkerLost) || !error.wasStarted || request.isCheck) throw error;
      setUpAt = undefined;
      throw new Refusal(CUT_OFF);
    });
    remarks.push(...(await hostRemarks(result, waiter)));
    if (request.isCheck) return { ...result, remarks };
    return { ...result, remarks: [...remarks, ...(await takeBackgroundNews(waiter))] };
  }

  async function run(request: CommandRequest, waiter: Waiter): Promise<Ran> {
    await awaitFirstBuild(context, request.command, waiter.signal);
    let hasMoved = false;
    const ran = await runner.repeatIfLost(() =>
      setUpAndRun(request, waiter).catch((error: unknown) => {
        if (!(error instanceof WorkerLost)) throw error;
        hasMoved = true;
        setUpAt = undefined;
        throw error;
      }),
    );
    return hasMoved ? { ...ran, remarks: [`[Before this command: ${MOVED}]`, ...ran.remarks] } : ran;
  }

  return {
    journal,
    copy,
    warm: session.warm,
    findSymbol: languages.findSymbol,
    async reportNewErrors(edited, signal) {
      const text = await findNewErrors(edited, signal);
      return text ? { text } : undefined;
    },
    close() {
      languages.close();
      return session.close();
    },
    mayHaveServer: () => background.isAnyRunning() || session.hasOwnServices(),
    takeBackgroundNews,
    setUp,
    isFromSetup: (change) => fromSetup.has(toSignature(change)),
    run,
    async changedLately() {
      const now = await copy.capture();
      const known = new Set((lastLook ?? now).map(toSignature));
      lastLook = now;
      return now.filter((change) => !known.has(toSignature(change))).map(({ path }) => path);
    },
  };
}
