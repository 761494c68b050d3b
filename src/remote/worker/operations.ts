import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Slot } from "../../agent/slots";
import { toRepositoryPath } from "../../run/package-paths";
import { serial } from "../../run/serial";
import { DRIVERS, formatDriver } from "../../sandbox/browser/driver-command";
import type { BackgroundProcess, Command, CommandResult, Session, Shell } from "../../sandbox/shell";
import { notFound } from "../../workspace/search/reading";
import type { Copy } from "../../workspace/workspace";
import type { Edits, Input, Job, Operation, Output, Progress } from "../protocol";
import { readPlainFile, readTempEntries, writeTempEntries } from "../temp-files";
import { createCopyFiles } from "./copy-files";
import type { WorkerProject } from "./projects";
import { createInputRule, getPnpmStore, type Setup, setUpOnce } from "./setups";

export interface CallContext {
  /** Aborts when the call is cancelled or its lease ends. */
  signal: AbortSignal;
  /** Sent with each heartbeat. */
  progress: Progress;
}

type Handler<Name extends Operation> = (input: Input<Name>, context: CallContext) => Promise<Output<Name>>;
export type Handlers = { [Name in Operation]: Handler<Name> };

/** What a client can have done in its leased copy. */
export interface LeasedCopy {
  handlers: Omit<Handlers, "renew" | "release">;
  endProcesses(): Promise<void>;
  clear(options: { keepsBase: boolean }): Promise<void>;
}

interface Parts {
  project: WorkerProject;
  owner: string;
  sandbox: Shell;
  /** Held while any command of the copy runs in the foreground. */
  slot: Slot;
}

const PIECES_KEPT = 8;

function addOutput(progress: Progress, text: string): void {
  progress.count += 1;
  progress.pieces = [...progress.pieces, text].slice(-PIECES_KEPT);
}

export function openLeasedCopy({ project, owner, sandbox, slot }: Parts): LeasedCopy {
  const { workspace } = project;
  const files = createCopyFiles(project, owner);
  const inTurn = serial();
  const sessions = new Map<number, Session>();
  const background: BackgroundProcess[] = [];
  let running = 0;
  let isUntouched = true;

  function getSession(id: number): Session {
    const session = sessions.get(id) ?? sandbox.openSession();
    sessions.set(id, session);
    return session;
  }

  function getBackground(id: number): BackgroundProcess {
    const found = background[id];
    if (!found) throw new Error(`There is no background command ${id}.`);
    return found;
  }

  /** Only a session's processes can be suspended, so no other command may be running. */
  function whilePaused<Result>(work: () => Promise<Result>): Promise<Result> {
    if (running > 0) throw new Error("The copy's files cannot be touched while a command runs there.");
    const pauseAll = ([first, ...rest]: Session[]): Promise<Result> =>
      first ? first.whilePaused(() => pauseAll(rest)) : work();
    return pauseAll([...sessions.values()]);
  }

  function look<Result>(work: (copy: Copy) => Promise<Result>): Promise<Result> {
    return inTurn(() => whilePaused(() => work(files.getCopy())));
  }

  /** A mirrored file that the client lacks has been removed there, and goes here with the next edits. */
  function lookAtUnmirrored<Result>(path: string, work: (copy: Copy) => Promise<Result>): Promise<Result> {
    return look(async (copy) => {
      if (await copy.mirror.holds(toRepositoryPath(workspace.prefix, path))) throw notFound(path);
      return work(copy);
    });
  }

  async function applyEdits(edits: Edits): Promise<void> {
    if (edits.list.length > 0) await whilePaused(() => files.apply(edits));
  }

  /** Nothing that the client sends names a path of this machine: a command reads only what every command may. */
  async function toCommand(job: Job, { signal, progress }: CallContext): Promise<Command> {
    const copy = files.getCopy();
    const needs = await copy.prepareForCommands(signal);
    const usesPnpm = [copy.root, copy.folder].some((folder) => existsSync(join(folder, "pnpm-lock.yaml")));
    const store = getPnpmStore(copy.temp);
    const pnpm: Record<string, string> = usesPnpm ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
    const env = { ...needs.env, ...pnpm, ...job.env };
    const onOutput = (text: string): void => addOutput(progress, text);
    return { ...job, ...needs, env, cwd: copy.root, temp: copy.temp, signal, onOutput };
  }

  /** Call it in turn. It counts as running from then on. */
  async function track<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    running += 1;
    isUntouched = false;
    try {
      await slot.acquire(signal);
      return await work();
    } finally {
      running -= 1;
      if (running === 0) slot.release();
    }
  }

  /** Edits to other files than its inputs wait until it is done, so that its result can serve other copies. */
  async function setUp(job: Job, setup: Setup, edits: Edits, context: CallContext): Promise<CommandResult> {
    const { signal } = context;
    const isInput = createInputRule(workspace.prefix, setup);
    const editedInputs = edits.list.filter(({ path }) => isInput(path)).length;
    const canWait = isUntouched && editedInputs === 0;
    const isClean = isUntouched && !files.hasSecretFiles() && (canWait || editedInputs === edits.list.length);
    if (!canWait) await applyEdits(edits);
    const command = await toCommand(job, context);
    const run = (): Promise<CommandResult> => track(signal, () => sandbox.run(command));
    const copy = files.getCopy();
    const listChanged = files.noteChanges;
    const result = await setUpOnce({ project, copy, job, setup, isClean, signal, run, listChanged, whilePaused });
    isUntouched = false;
    if (canWait) await applyEdits(edits);
    return result;
  }

  async function execute({ job, session, edits, setup }: Input<"run">, context: CallContext): Promise<CommandResult> {
    if (setup) return inTurn(() => setUp(job, setup, edits, context));
    const { ending } = await inTurn(async () => {
      await applyEdits(edits);
      const command = await toCommand(job, context);
      const shell = session === undefined ? sandbox : getSession(session);
      return { ending: track(context.signal, () => shell.run(command)) };
    });
    return ending;
  }

  async function readIgnored(glob: string | undefined): Promise<Output<"run">["ignored"]> {
    const { mirror, root } = files.getCopy();
    const found: Output<"run">["ignored"] = [];
    for (const path of glob ? await mirror.findUnmirrored(glob) : []) {
      const content = await readPlainFile(root, path);
      if (content) found.push({ path, content });
    }
    return found;
  }

  const handlers: LeasedCopy["handlers"] = {
    listCommits: async () => project.listCommits(),
    async findMissing(ids) {
      const present = await workspace.packs.describe(ids);
      return ids.filter((id) => !present.has(id));
    },
    putPack: (pack) => workspace.packs.add(pack).then(() => ({})),
    getBlobs: (ids) => workspace.objects.readBlobs(ids),
    async checkOut(input) {
      const { root, temp } = await inTurn(() => whilePaused(() => files.checkOut(input)));
      return { root, temp, drivers: Object.fromEntries(DRIVERS.map((name) => [name, formatDriver(name)])) };
    },
    async run(input, context) {
      const { temp } = files.getCopy();
      const { names, entries: given, ignored: glob } = input.exchange;
      await writeTempEntries(temp, names, given);
      const { exit, output, blockedHosts } = await execute(input, context);
      const [news, left, ignored] = await Promise.all([
        inTurn(async () => (running > 0 ? undefined : whilePaused(() => files.getNews(input.since)))),
        readTempEntries(temp, names),
        readIgnored(glob),
      ]);
      const entries = left.filter(({ path, content }) => content && !given.some((entry) => entry.path === path));
      return { result: { exit, output, blockedHosts }, progress: context.progress, news, entries, ignored };
    },
    sync: ({ edits, since }) => inTurn(() => whilePaused(() => files.apply(edits).then(() => files.getNews(since)))),
    start: ({ job, session, edits }, context) =>
      inTurn(async () => {
        await applyEdits(edits);
        const command = { ...(await toCommand(job, context)), onOutput: undefined };
        return background.push(await track(context.signal, () => getSession(session).start(command))) - 1;
      }),
    async wait(id) {
      const { exit, output, blockedHosts } = await getBackground(id).result;
      return { exit, output, blockedHosts };
    },
    takeOutput: (id) => getBackground(id).takeOutput(),
    async stop(id) {
      await getBackground(id).stop();
      return {};
    },
    async closeSession(id) {
      await sessions.get(id)?.close();
      sessions.delete(id);
      return {};
    },
    read: (path) => lookAtUnmirrored(path, (copy) => copy.read(path)),
    list: (query) => lookAtUnmirrored(query.path, (copy) => copy.list(query)),
    search: (query, { signal }) => lookAtUnmirrored(query.path, (copy) => copy.search({ ...query, signal })),
    listDropped: (captured) => look((copy) => copy.listDropped(captured, [])),
  };

  return {
    handlers,
    async endProcesses() {
      await Promise.all([...sessions.values()].map((session) => session.close()));
      sessions.clear();
    },
    clear: files.clear,
  };
}
