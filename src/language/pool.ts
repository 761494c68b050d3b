/** A server that is running, or starting. */
export interface PooledServer {
  isBusy(): boolean;
  stop(): void;
}

/** Caps the servers of a run, since each can take hundreds of megabytes. */
export interface ServerPool {
  /** Counts a server as just used. To make room it stops the one that has been idle longest. False if all are busy. */
  admit(server: PooledServer): boolean;
  remove(server: PooledServer): void;
}

const MOST_SERVERS = 4;

export function createServerPool(limit = MOST_SERVERS): ServerPool {
  const oldestFirst = new Set<PooledServer>();
  return {
    admit(server) {
      oldestFirst.delete(server);
      if (oldestFirst.size >= limit) {
        const idle = [...oldestFirst].find((other) => !other.isBusy());
        if (!idle) return false;
        oldestFirst.delete(idle);
        idle.stop();
      }
      oldestFirst.add(server);
      return true;
    },
    remove: (server) => oldestFirst.delete(server),
  };
}
