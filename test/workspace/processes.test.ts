import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundled, started } from "../disk/other-process";
import { COMMIT, fingerprint, fixture, put } from "./fixture";

const SCRIPT = bundled(`(async () => {
  const workspace = await require("./workspace/open").openWorkspace(JSON.parse(process.argv[2]));
  const { version } = await workspace.snapshot();
  const copies = await Promise.all([1, 2, 3].map((n) => workspace.claimCopy(process.pid + "/" + n, version.commit)));
  console.log(JSON.stringify({ tree: version.tree, roots: copies.map((copy) => copy.root) }));
})()`);

/** The script is too long to be an argument. */
function run({ base }, options: object) {
  const script = join(base, `${randomUUID()}.cjs`);
  writeFileSync(script, SCRIPT);
  return started(process.execPath, [script, JSON.stringify(options)]);
}

test("two processes snapshot and claim at once, in a store that neither has made yet", async () => {
  const f = fixture({ "a.txt": "a" });
  const [one, two] = await Promise.all(
    [run(f, f.options), run(f, f.options)].map(async ({ line }) => JSON.parse(await line())),
  );
  expect(one.tree).toBe(two.tree);
  expect(new Set([...one.roots, ...two.roots]).size).toBe(6);
});

test.each(["init", "update-index", "write-tree", "read-tree"])(
  "a kill during git %s holds nothing up",
  async (step) => {
    const f = fixture({ "a.txt": "a", "inner/b.txt": "b" });
    f.sh(`(cd inner; ${COMMIT}); git init -q`);
    const before = fingerprint(f.user);
    const dying = `case " $* " in *" ${step} "*) touch "\${GIT_INDEX_FILE:-${f.base}/x}.lock"; kill -9 $PPID; exit 1;; esac`;
    put(f.base, { "bin/git": `#!/bin/sh\n${dying}\nexec ${f.sh("command -v git").trim()} "$@"` });
    f.sh("chmod +x bin/git", f.base);
    expect(await run(f, { ...f.options, env: { ...f.env, PATH: `${f.base}/bin:${f.env.PATH}` } }).ended).toBeNull();

    const workspace = await f.open();
    await workspace.releaseCopies(() => true);
    const { copy } = await f.start();
    expect([await copy.list({}), await copy.capture()]).toEqual([["a.txt", "inner/b.txt"], []]);
    expect(fingerprint(f.user)).toEqual(before);
  },
);

test.each(["touch index.lock", "echo damaged > index", "rm -r objects/??", "cd ..; rm -r git"])(
  "a snapshot is whole after `%s` in the store",
  async (damage) => {
    const f = fixture({ "a.txt": "a", "src/b.txt": "b" });
    f.sh("touch -t 202001010000 a.txt src/b.txt");
    const { snapshot } = await f.start();
    f.sh(damage, join(f.dir, "git"));
    const workspace = await f.open();
    const { version } = await workspace.snapshot();
    expect(version.tree).toBe(snapshot.version.tree);
    expect(await (await workspace.claimCopy("run/b", version.commit)).list({})).toEqual(["a.txt", "src/b.txt"]);
  },
);
