import type { Duplex } from "node:stream";
import { errorMessage, Refusal } from "../run/errors";
import { serial } from "../run/serial";
import type { Analyzer, DiskChange, ServerFolders } from "./analyzer";
import type { PooledServer, ServerPool } from "./pool";
import type { ServerChoice, ServerProgram } from "./servers";

export interface ServerHost extends Pick<ServerFolders, "top" | "root"> {
  pool: ServerPool;
  /** Starts a confined program, which ends when the signal aborts. */
  connect(command: string, signal: AbortSignal): Promise<Duplex>;
}

/** One language server of one copy. It starts at first need, and again if it has had to make room for another. */
export interface LanguageServer extends PooledServer {
  /** It is told of these before its next piece of work. */
  noteChanges(changes: readonly DiskChange[]): void;
  /** Does one piece of work at a time. Throws a `Refusal` if the server cannot. */
  use<Result>(work: (analyzer: Analyzer) => Promise<Result>): Promise<Result>;
}

const MOST_FAILURES = 2;
/** A server that hangs must not keep its place for ever. */
const WORK_MS = 180_000;

export function openLanguageServer(host: ServerHost, { folder, programs }: ServerChoice): LanguageServer {
  const inTurn = serial();
  let life = new AbortController();
  let analyzer: Analyzer | undefined;
  let unnoted: DiskChange[] = [];
  let users = 0;
  let failures = 0;

  async function open(program: ServerProgram, signal: AbortSignal): Promise<Analyzer> {
    const folders = { top: host.top, root: host.root, folder };
    const speak =
      program.protocol === "lsp" ? (await import("./lsp")).openLsp : (await import("./tsserver")).openTsserver;
    return speak(await host.connect(`exec ${program.command} 2>/dev/null`, signal), folders, program);
  }

  async function start(signal: AbortSignal): Promise<Analyzer> {
    for (const program of programs) {
      const opened = await open(program, signal).catch(() => undefined);
      if (opened) return opened;
      signal.throwIfAborted();
    }
    failures = MOST_FAILURES;
    throw new Error("It did not start.");
  }

  async function perform<Result>(work: (analyzer: Analyzer) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    signal.throwIfAborted();
    if (failures >= MOST_FAILURES) throw new Refusal("The language server for this file does not work here.");
    if (!host.pool.admit(server)) throw new Refusal("As many language servers as may run are busy.");
    const timer = setTimeout(server.stop, WORK_MS);
    try {
      const changes = unnoted.splice(0);
      if (analyzer && changes.length > 0) await analyzer.noteChanges(changes);
      analyzer ??= await start(signal);
      return await work(analyzer);
    } catch (error) {
      failures += 1;
      server.stop();
      throw new Refusal(`The language server for this file failed: ${errorMessage(error).split("\n")[0]}`);
    } finally {
      clearTimeout(timer);
    }
  }

  const server: LanguageServer = {
    isBusy: () => users > 0,
    stop() {
      host.pool.remove(server);
      life.abort(new Refusal("The language server was stopped."));
      life = new AbortController();
      analyzer = undefined;
    },
    noteChanges(changes) {
      unnoted = [...unnoted, ...changes];
    },
    use(work) {
      const { signal } = life;
      users += 1;
      return inTurn(() => perform(work, signal)).finally(() => {
        users -= 1;
      });
    },
  };
  return server;
}
