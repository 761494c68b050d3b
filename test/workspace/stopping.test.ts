import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { fixture, put, read } from "./fixture";

test("a snapshot ends when it is stopped, keeps its cache, and can be taken again", async () => {
  const f = fixture({ a: "one" });
  const hanging = `case "$*" in *update-index*) touch ${f.base}/hangs; exec sleep 600;; esac`;
  put(f.home, { "bin/git": `#!/bin/sh\n${hanging}\nexec ${f.sh("command -v git").trim()} "$@"` });
  f.sh("chmod +x ~/bin/git");
  await f.start();
  put(f.folder, { a: "other" });
  const slow = await f.open({ env: { ...f.env, PATH: `${f.home}/bin:${f.env.PATH}` } });
  const stop = new AbortController();
  const taking = slow.snapshot(stop.signal);
  await vi.waitUntil(() => fs.existsSync(join(f.base, "hangs")), { timeout: 30_000 });
  stop.abort();
  await expect(taking).rejects.toBe(stop.signal.reason);
  expect([fs.existsSync(join(f.dir, "git/index")), fs.readdirSync(join(f.dir, "scratch"))]).toEqual([true, []]);
  expect(await read((await f.start()).copy, "a")).toBe("other");
});

test("copying dependencies ends when it is stopped, and goes on the next time", async () => {
  const f = fixture(Object.fromEntries(["a", "b", "c"].map((name) => [`node_modules/${name}/index.js`, name])));
  const { copy } = await f.start();
  const copied = () => ["a", "b", "c"].filter((name) => fs.existsSync(join(copy.root, "node_modules", name)));
  const stop = new AbortController();
  vi.spyOn(stop.signal, "throwIfAborted").mockImplementation(() => {
    if (copied().length > 0) throw new Error("Stopped");
  });
  await expect(copy.prepareForCommands(stop.signal)).rejects.toThrow("Stopped");
  expect(copied()).toHaveLength(1);
  expect(await f.command(copy, "cat node_modules/*/index.js")).toBe("abc");
});
