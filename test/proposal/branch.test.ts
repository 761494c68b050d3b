import { join } from "node:path";
import { expect, test } from "vitest";
import { commitToBranch } from "../../src/proposal/branch/branch";
import { decide } from "../../src/proposal/decide";
import { carryOver } from "../../src/proposal/versions";
import { TaskSpec } from "../../src/run/schema/plan";
import { newTask } from "../../src/run/state/fold-tasks";
import { COMMIT, fingerprint } from "../workspace/fixture";
import { numbered, proposed } from "./proposed";

function credit({ state }, id, paths, depends_on = []) {
  const spec = TaskSpec.parse({ id, role: "backend", title: `Build ${id}`, description: "", owns: [], depends_on });
  state.tasks.push({ ...newTask(spec, "done"), summary: `About ${id}.` });
  state.authors.push(...paths.map((path) => ({ path, task: id })));
}

const outsideObjects = (folder) =>
  Object.entries(fingerprint(folder)).filter(([path]) => !/objects|heads\/tags/.test(path));

test("makes a commit for each task in order, of the chosen changes alone, and touches nothing else", async () => {
  const p = await proposed(
    { a: numbered(), old: "moved\n", thing: "file\n", tool: "true\n", staged: "one\n" },
    "sed -i 's/2/two/; s/8/eight/' a; mv old 'new 名'; rm thing; mkdir thing; echo in > thing/b; chmod +x tool; echo c > contract",
    `${COMMIT}; sed -i s/5/mine/ a; echo two > staged; git add staged; touch untracked`,
  );
  credit(p, "web", ["a", "old", "new 名"], ["db"]);
  credit(p, "db", ["thing", "thing/b", "tool"]);
  await decide(p.context, { reject: (await p.ids("a")).slice(1) });
  const before = outsideObjects(p.folder);
  const env = { ...p.env, EDITOR: "vi", GIT_INDEX_FILE: join(p.folder, ".git/index"), GIT_DIR: join(p.base, "none") };
  expect(await commitToBranch({ ...p.context, env }, "tags")).toEqual({ commits: 2 });
  expect(outsideObjects(p.folder)).toEqual(before);
  const log = p.sh("git -c core.quotePath=false log --reverse --format='%an: %s / %b' --name-status HEAD..tags");
  expect(log.split(/\n+/)).toEqual([
    "Tester: Build db / About db.",
    "A\tcontract",
    "D\tthing",
    "A\tthing/b",
    "M\ttool",
    "Tester: Build web / About web.",
    "M\ta",
    "R100\told\tnew 名",
    "",
  ]);
  expect(p.sh("git show tags:a")).toBe(numbered({ 2: "line two\n" }));
});

test.each([
  ["core.autocrlf=true", "git config core.autocrlf true"],
  ["core.autocrlf=input", "git config core.autocrlf input"],
  ["attributes above the folder", "echo '* text eol=crlf' > .gitattributes"],
])("works from a subfolder, and converts line endings by %s", async (_, rule) => {
  const p = await proposed(
    { a: "one\r\ntwo\r\n", gone: "x\r\n" },
    "sed -i s/two/2/ a; rm gone; printf 'new\\r\\n' > b",
    `cd ..; git init -q; ${rule}; ${COMMIT}`,
  );
  await commitToBranch(p.context, "tags");
  expect(p.sh("git ls-tree --name-only tags; git show tags:project/a tags:project/b")).toBe("a\nb\none\n2\nnew\n");
});

test("works before the first commit, and holds what was accepted before a revision", async () => {
  const p = await proposed({ mine: "untracked\n" }, { a: "first\n" }, "git init -q");
  await p.acceptAll();
  const { version } = await p.workspace.snapshot();
  await p.revise(version, (await carryOver(p.objects, p.state, version)).head, { a: "first\nsecond\n" });
  await commitToBranch(p.context, "tags");
  expect(p.sh("git log --format=%s tags; git ls-tree --name-only tags; git show tags:a")).toBe(
    "Add tags\na\nfirst\nsecond\n",
  );
});

test.each([
  ["uncommitted work on the same lines", `${COMMIT}; echo mine > a`, "tags", /changes to a cannot be separated/],
  [
    "a change to an untracked file",
    "git init -q; git commit -qm first --allow-empty",
    "tags",
    /changes to a cannot be/,
  ],
  ["no repository", "", "tags", /not in a git repository/],
  ["a name that is taken", `${COMMIT}; git branch tags`, "tags", /exists already/],
  ["a bad name", COMMIT, "two words", /not a valid name/],
  ["a name like an option", COMMIT, "-D", /not a valid name/],
  ["no identity", `${COMMIT}; git config user.name ''`, "tags", /who you are/],
])("refuses %s", async (_, setup, name, message) => {
  const p = await proposed({ a: "old\n" }, { a: "new\n" }, setup);
  const before = fingerprint(p.folder);
  await expect(commitToBranch(p.context, name)).rejects.toThrow(message);
  expect(fingerprint(p.folder)).toEqual(before);
});

test("signs when the user's git does, in the style of their log", async () => {
  // A stand-in for gpg, which answers as git expects.
  const signer = `#!/bin/sh
cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----\\n'`;
  const log = 'for n in 1 2; do git commit -q --allow-empty -m "fix: mend $n"; done';
  const p = await proposed({ a: "old\n", signer }, { a: "new\n" }, `chmod +x signer; ${COMMIT}; ${log}`);
  p.sh('git config commit.gpgSign yes; git config gpg.program "$PWD/signer"');
  await commitToBranch(p.context, "tags");
  expect(p.sh("git cat-file commit tags")).toMatch(/^gpgsig .*signed.*^feat: add tags$/ms);
});

test("holds a hunk as the user merged it, without their other edits, and nothing that they discarded", async () => {
  const p = await proposed(
    { a: numbered(), b: "old\n" },
    { a: numbered({ 2: "two\n", 8: "eight\n" }), b: "new\n" },
    COMMIT,
  );
  await decide(p.context, { accept: await p.ids("b") });
  p.write({ b: "old\n" });
  const { version } = await p.workspace.snapshot();
  await p.revise(version, (await carryOver(p.objects, p.state, version)).head, {});
  p.write({ a: numbered({ 2: "line 2, and two\n", 5: "mine\n" }) });
  await decide(p.context, { resolve: (await p.ids("a")).slice(0, 1), reject: await p.ids("b") });
  await commitToBranch(p.context, "tags");
  expect(p.sh("git show tags:a tags:b")).toBe(`${numbered({ 2: "line 2, and two\n", 8: "eight\n" })}old\n`);
});

test("names the sparse checkout that hid a file which the proposal adds", async () => {
  const setup = `${COMMIT}; git sparse-checkout set web`;
  const p = await proposed({ "web/a": "a\n", "api/b": "theirs\n" }, { "api/b": "new\n" }, setup);
  await expect(commitToBranch(p.context, "tags")).rejects.toThrow(/adds api\/b.*sparse checkout/);
});
