import type { Copy } from "../../workspace/workspace";
import type { CommandSession } from "../policy/command-session";

/**
 * A copy whose files are touched only while the task's processes are suspended. One that ran could swap a folder for a
 * link between the check of a path and its use, and so lead the engine out of the copy.
 */
export function guardCopy(
  copy: Copy,
  session: Pick<CommandSession, "whilePaused" | "whenPrepared" | "endWriters">,
): Copy {
  function paused<Args extends unknown[], Result>(work: (...args: Args) => Promise<Result>): typeof work {
    return (...args) => session.whilePaused(() => work(...args));
  }

  /** For work on the whole copy, which must not meet dependencies that are half copied in. */
  function settled<Args extends unknown[], Result>(work: (...args: Args) => Promise<Result>): typeof work {
    return (...args) => session.whenPrepared().then(() => paused(work)(...args));
  }

  /** For writes by path, which cannot be taken back if a process turns out to have woken. */
  function alone<Args extends unknown[], Result>(work: (...args: Args) => Promise<Result>): typeof work {
    return (...args) => session.endWriters().then(() => work(...args));
  }

  return {
    root: copy.root,
    folder: copy.folder,
    temp: copy.temp,
    mirror: copy.mirror,
    get base() {
      return copy.base;
    },
    read: paused(copy.read),
    list: paused(copy.list),
    search: paused(copy.search),
    resolve: paused(copy.resolve),
    write: paused(copy.write),
    remove: paused(copy.remove),
    move: paused(copy.move),
    resetCaches: alone(copy.resetCaches),
    keepCaches: alone(copy.keepCaches),
    capture: settled(copy.capture),
    listDropped: settled(copy.listDropped),
    moveTo: alone(copy.moveTo),
    hasStash: copy.hasStash,
    prepareForCommands: copy.prepareForCommands,
    release: copy.release,
  };
}
