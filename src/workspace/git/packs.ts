import type { Store } from "./store";

/** Moves git objects from one store to another. */
export interface Packs {
  /** The objects that a commit needs, less those of the `known` commits. Any of those that this store lacks is passed over. */
  listObjects(commit: string, known: readonly string[]): Promise<string[]>;
  /** The type and size of each of these objects that the store has. */
  describe(ids: readonly string[]): Promise<Map<string, { type: string; bytes: number }>>;
  create(ids: readonly string[]): Promise<Uint8Array>;
  /** Git works out each object's id from its content, so a pack cannot pass one thing off as another. */
  add(pack: Uint8Array): Promise<void>;
}

const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

export function createPacks({ git }: Store): Packs {
  async function describe(ids: readonly string[]): ReturnType<Packs["describe"]> {
    if (ids.length === 0) return new Map();
    const answers = await git(["cat-file", "--batch-check", "--buffer"], { input: asLines(ids) });
    const found = answers.toString().matchAll(/^(\w{40}) (\w+) (\d+)$/gm);
    return new Map([...found].map(([, id = "", type = "", bytes]) => [id, { type, bytes: Number(bytes) }]));
  }

  return {
    describe,
    async listObjects(commit, known) {
      // Two snapshots share files but no history, so their trees are named too.
      const excluded = [...(await describe(known)).keys()].flatMap((id) => [`^${id}`, `^${id}^{tree}`]);
      const args = ["rev-list", "--objects", "--no-object-names", "--stdin"];
      const listed = await git(args, { input: asLines([commit, ...excluded]) });
      return listed.toString().split("\n").slice(0, -1);
    },
    create: (ids) =>
      git(["pack-objects", "--quiet", "--window=0", "--compression=1", "--stdout"], { input: asLines(ids) }),
    async add(pack) {
      await git(["index-pack", "--stdin"], { input: pack });
    },
  };
}
