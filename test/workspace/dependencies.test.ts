import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bytes, COMMIT, captured, fingerprint, fixture, put } from "./fixture";

test("workspace packages and pnpm's links and launchers lead into the copy", async () => {
  const f = fixture({
    ".gitignore": "node_modules/\n",
    "packages/ui/index.js": 'module.exports = "theirs";',
    "packages/web/index.js": 'console.log(require("ui"), require("linked"), require("left"), require("sibling"));',
    "node_modules/.pnpm/left@1/node_modules/left/index.js": 'module.exports = "left";',
    "node_modules/.cache/big": "",
    "../sibling/index.js": 'module.exports = "sibling";',
  });
  put(f.folder, {
    "packages/web/node_modules/.bin/where": `#!/bin/sh\necho ${f.folder}/node_modules ${f.folder}-other`,
  });
  f.sh(`ln -s ../packages/ui node_modules/ui; ln -s $PWD/packages/ui node_modules/linked; ln -s ../../sibling node_modules
    ln -s ../../../node_modules/.pnpm/left@1/node_modules/left packages/web/node_modules; chmod +x packages/web/node_modules/.bin/*; ${COMMIT}`);
  const before = fingerprint(f.user);
  const { copy } = await f.start();
  await copy.write("packages/ui/index.js", bytes('module.exports = "mine";'));
  expect(
    await f.command(copy, "node packages/web; packages/web/node_modules/.bin/where; test ! -e node_modules/.cache"),
  ).toBe(`mine mine left sibling\n${copy.root}/node_modules ${f.folder}-other\n`);
  await f.command(copy, "echo changed > packages/web/node_modules/left/index.js; rm -r node_modules/.pnpm");
  expect(await captured(copy)).toEqual(["M packages/ui/index.js"]);
  expect(fingerprint(f.user)).toEqual(before);
});

test.each(["storeDir: /home/me/store/v3", '{ "storeDir": "/home/me/store/v10", "skipped": [] }'])(
  "pnpm's record %s names the store that commands are given",
  async (record) => {
    const f = fixture({ "node_modules/.modules.yaml": record });
    const { copy } = await f.start();
    const [store, copied] = (await f.command(copy, "echo $npm_config_store_dir; cat node_modules/.modules.yaml")).split(
      "\n",
    );
    expect(store).toContain(copy.temp);
    expect(copied).toBe(record.replace(/"?\/home\/me\/store(\/v\d+)"?/, `"${store}$1"`));
  },
);

test("a reused copy keeps the dependencies that are still the user's, and no others", async () => {
  const names = ["same", "patched", "upgraded", "uninstalled"];
  const f = fixture({ "web/a": "", "web/node_modules/x": "", "api/a": "" });
  for (const name of names) put(f.folder, { [`node_modules/${name}/index.js`]: "1" });
  const { workspace, commit, copy } = await f.start();
  await f.command(copy, "printf 9 > node_modules/patched/index.js; mkdir node_modules/added api/node_modules");
  const changedAt = () => fs.statSync(join(copy.root, "node_modules/same/index.js")).ctimeMs;
  const first = changedAt();
  await copy.release();
  f.sh("printf 2 > node_modules/upgraded/index.js; rm -r node_modules/uninstalled web/node_modules");
  const reused = await workspace.claimCopy("run/b", commit);
  expect(await f.command(reused, "ls node_modules; cat node_modules/*/*; echo; echo api/* web/*")).toBe(
    "patched\nsame\nupgraded\n112\napi/a web/a\n",
  );
  expect(changedAt()).toBe(first);
});

test.each([
  [".venv", ".venv\n", "data"],
  ["tools/py", "", "Application Support"],
])("a virtual environment in %s runs the copy's code", async (venv, ignored, data) => {
  const f = fixture({ ".gitignore": `${ignored}__pycache__\n`, "src/app.py": 'WHO = "theirs"', "tools/a": "" });
  f.sh(`python3 -m venv --without-pip ${venv}; echo $PWD/src > $(echo ${venv}/lib/*/site-packages)/app.pth
    printf '#!%s\\nimport app, sys; print(app.WHO, sys.prefix)' $PWD/${venv}/bin/python > ${venv}/bin/tool; chmod +x ${venv}/bin/tool`);
  const before = fingerprint(f.user);
  const { copy } = await f.start({ dir: join(f.base, data) });
  await copy.write("src/app.py", bytes('WHO = "mine"'));
  expect(await f.command(copy, "tool; echo $VIRTUAL_ENV")).toBe(`mine ${copy.root}/${venv}\n${copy.root}/${venv}\n`);
  expect(await captured(copy)).toEqual(["M src/app.py"]);
  expect(fingerprint(f.user)).toEqual(before);
});

test.each([
  ["stays with the copy for its next owner", [], "go-build\ncompiled\n"],
  ["goes with a secret that was shared", [".env"], ""],
])("Go's build cache %s", async (_, shareSecrets, left) => {
  const f = fixture({ "go.mod": "module a\n", ".env": "KEY=value\n" });
  const { workspace, commit, copy } = await f.start({ shareSecrets });
  await f.command(copy, `mkdir $GOCACHE; echo compiled > $GOCACHE/entry; echo > ${copy.temp}/scratch`);
  await copy.release();
  const next = await workspace.claimCopy("run/b", commit);
  expect(await f.command(next, `ls ${next.temp}; cat $GOCACHE/entry || true`)).toBe(left);
});

test("a link in place of a copy's temporary folder is not followed when that is cleared", async () => {
  const f = fixture({ "a.txt": "a\n" });
  const { workspace, commit, copy } = await f.start();
  await f.command(copy, `rmdir ${copy.temp}; ln -s ${f.folder} ${copy.temp}`);
  await copy.release();
  const next = await workspace.claimCopy("run/b", commit);
  expect(await f.command(next, `ls -A ${next.temp}/`)).toBe("");
  expect(f.sh("ls")).toBe("a.txt\n");
});
