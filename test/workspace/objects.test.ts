import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bytes, commitFiles, fixture, read } from "./fixture";

const lines = (first: string, last: string) => `${first}\n${"middle\n".repeat(5)}${last}\n`;

async function stored(files = {}) {
  const f = fixture({ "list.txt": lines("top", "end"), "src/a.txt": "a\n", ...files });
  const workspace = await f.open();
  const { objects } = workspace;
  const textAt = async (commit: string, path: string) => {
    const file = (await objects.find(commit, [path])).get(path);
    return file && Buffer.from((await objects.readBlobs([file.blob]))[0]).toString();
  };
  return { f, workspace, objects, textAt, base: (await workspace.snapshot()).version };
}

test("blobs come back as they were written", async () => {
  const { objects } = await stored();
  const contents = [Buffer.from([0, 255, 10, 13]), bytes(""), bytes("x".repeat(200_000))];
  expect(await objects.readBlobs(await objects.writeBlobs(contents))).toEqual(contents);
  await expect(objects.readBlobs(["1".repeat(40)])).rejects.toThrow("no blob");
});

test("a commit replaces, adds and removes files, whatever their names", async () => {
  const { workspace, objects, textAt, base } = await stored();
  const odd = ['"q" \\ [id]/笔记 *.md', "two\nlines"];
  const next = await commitFiles(workspace, base.commit, {
    src: "file",
    "src/a.txt": null,
    [odd[0]]: "0",
    [odd[1]]: "1",
  });
  const changed = await objects.changes(base.commit, next.commit);
  expect(changed.map(({ path }) => path)).toEqual([odd[0], "src", "src/a.txt", odd[1]]);
  expect(await textAt(next.commit, odd[0])).toBe("0");
  expect(await textAt(base.commit, "src")).toBeUndefined();
  const many = Array.from({ length: 500 }, (_, n) => `missing-${n}`);
  expect([...(await objects.find(next.commit, [...many, "src"])).keys()]).toEqual(["src"]);
  expect((await commitFiles(workspace, base.commit, {})).tree).toBe(base.tree);
  const empty = await commitFiles(workspace, base.commit, { "list.txt": null, "src/a.txt": null }, []);
  expect(empty.tree).toBe("4b825dc642cb6eb9a060e54bf8d69288fbee4904");
  const again = await commitFiles(workspace, empty.commit, { x: "x" }, [base.commit]);
  expect(await objects.changes(empty.commit, again.commit)).toHaveLength(1);
});

test("a merge joins, marks conflicts, or gives the side that contains the other", async () => {
  const { workspace, objects, textAt, base } = await stored({ ".gitattributes": "* merge=union" });
  const side = (first: string, last: string) => commitFiles(workspace, base.commit, { "list.txt": lines(first, last) });
  const top = await side("TOP", "end");
  const end = await side("top", "END");
  const rival = await side("RIVAL", "end");
  const joined = await objects.merge(top.commit, end.commit);
  expect([joined.conflicts, await textAt(joined.version.commit, "list.txt")]).toEqual([[], lines("TOP", "END")]);
  expect((await objects.merge(top.commit, joined.version.commit)).version).toEqual(joined.version);
  expect((await objects.merge(joined.version.commit, end.commit)).version).toEqual(joined.version);
  const clash = await objects.merge(top.commit, rival.commit);
  expect(clash.conflicts).toEqual(["list.txt"]);
  expect(await textAt(clash.version.commit, "list.txt")).toMatch(/^<{7} .*\nTOP\n={7}\nRIVAL\n>{7}/);
});

test("two snapshots merge once they are given common ancestry", async () => {
  const { f, workspace, objects, textAt, base } = await stored();
  const work = await commitFiles(workspace, base.commit, { "list.txt": lines("TOP", "end") });
  f.sh("sed -i.bak s/end/END/ list.txt");
  const now = await objects.commit((await workspace.snapshot()).version.commit, new Map(), [base.commit]);
  const { version } = await objects.merge(now.commit, work.commit);
  expect(await textAt(version.commit, "list.txt")).toBe(lines("TOP", "END"));
});

test("an exact patch applies, with binary files and line endings", async () => {
  const { f, workspace, objects, base } = await stored();
  const next = await commitFiles(workspace, base.commit, {
    "src/a.txt": null,
    "b.txt": "a\n",
    logo: "\0\x01",
    笔记: "a\r\n",
  });
  fs.writeFileSync(join(f.base, "patch"), await objects.patch(base.commit, next.commit, { exact: true }));
  f.sh("git apply ../../patch");
  expect((await workspace.snapshot()).version.tree).toBe(next.tree);
  const readable = Buffer.from(await objects.patch(base.commit, next.commit, { exact: false })).toString();
  expect(readable).toMatch(/rename to b\.txt.*Binary files.*b\/笔记/s);
});

test("pruning drops only what is old and needed by nothing", async () => {
  const { f, workspace, objects, textAt, base } = await stored();
  const version = (text: string) => commitFiles(workspace, base.commit, { note: text });
  const [kept, dropped, inUse, parent] = await Promise.all(["kept", "dropped", "in use", "parent"].map(version));
  const [blob] = await objects.writeBlobs([bytes("undo")]);
  const copy = await workspace.claimCopy("run/a", inUse.commit);
  f.sh("echo only in the last snapshot > late");
  await workspace.snapshot();
  for (const n of [1, 2, 3, 4, 5, 6, 7]) await workspace.claimCopy(`old/${n}`, base.commit);
  await workspace.releaseCopies((owner) => owner.startsWith("old/"));
  f.sh("find objects -type f -exec touch -t 202001010000 {} +", join(f.dir, "git"));
  const young = await commitFiles(workspace, parent.commit, { more: "young" });

  await workspace.prune({ keep: [kept.commit, blob, "1".repeat(40)] });
  await expect(textAt(dropped.commit, "note")).rejects.toThrow();
  expect([await textAt(kept.commit, "note"), await textAt(young.commit, "note")]).toEqual(["kept", "parent"]);
  expect(await objects.readBlobs([blob])).toEqual([bytes("undo")]);
  expect([await copy.capture(), await read(copy, "note")]).toEqual([[], "in use"]);
  expect(fs.readdirSync(join(f.dir, "copies")).filter((name) => /\d/.test(name))).toHaveLength(6);
  expect(await textAt((await workspace.snapshot()).version.commit, "late")).toContain("last snapshot");
});

test("a blob that is stored already is made young and not replaced, unless it is empty", async () => {
  const { f, objects } = await stored();
  const [blob] = await objects.writeBlobs([bytes("a\n")]);
  const file = join(f.dir, "git/objects", blob.slice(0, 2), blob.slice(2));
  fs.utimesSync(file, 1, 1);
  const { ino } = fs.statSync(file);
  await objects.writeBlobs([bytes("a\n")]);
  expect(fs.statSync(file).ino).toBe(ino);
  expect(fs.statSync(file).mtimeMs).toBeGreaterThan(Date.now() - 60_000);

  f.sh(`chmod u+w ${file}; : > ${file}`);
  expect(await objects.readBlobs(await objects.writeBlobs([bytes("a\n")]))).toEqual([bytes("a\n")]);
});
