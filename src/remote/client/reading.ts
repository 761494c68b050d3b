import { Refusal } from "../../run/errors";
import type { Copy, Files } from "../../workspace/workspace";
import type { Lease } from "./lease";

/** What commands make and git ignores, such as a log or a package, is only on the worker. So it is read there. */
export function readFromBoth(copy: Copy, findLease: () => Lease | undefined): Files {
  async function orThere<Result>(
    asked: string | undefined,
    here: Promise<Result>,
    there: (lease: Lease, path: string) => Promise<Result>,
  ): Promise<Result> {
    try {
      return await here;
    } catch (error) {
      const lease = findLease();
      if (!(error instanceof Refusal) || !lease) throw error;
      // This refuses what an agent may not read, such as a secret file.
      const found = await copy.resolve(asked ?? "").catch(() => undefined);
      if (!found || found.exists) throw error;
      return there(lease, found.path).catch(() => Promise.reject(error));
    }
  }

  return {
    read: (asked) => orThere(asked, copy.read(asked), (lease, path) => lease.call("read", path)),
    list: (query) => orThere(query.path, copy.list(query), (lease, path) => lease.call("list", { ...query, path })),
    search({ signal, ...query }) {
      return orThere(query.path, copy.search({ ...query, signal }), (lease, path) =>
        lease.call("search", { ...query, path }, { signal }),
      );
    },
  };
}
