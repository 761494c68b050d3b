import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { matcher, rebaseGlob } from "../../src/run/glob";
import { fromRepositoryPath, toRepositoryPath } from "../../src/run/package-paths";
import { getProof } from "../../src/run/state/proof";
import { findPackagePrefix } from "../../src/workspace/monorepo/find-package";
import { acceptAll, answering, gave, project, refused } from "../support/project";
import { all, call, edit, finish, plan, read, shell, task, write } from "../support/script.mjs";
import { COMMIT, fixture } from "../workspace/fixture";

const MONOREPO = {
  ".gitignore": "node_modules\n.env\n",
  ".env": "API_TOKEN=marker-root-secret-1\n",
  ".crewboard/config.json": '{ "protected": ["packages/*/frozen.js"], "env": { "MODE": "from-root" } }',
  "AGENTS.md": "Follow marker-root-rule.\n",
  ".github/instructions/api.instructions.md": "---\napplyTo: packages/api/**\n---\nFollow marker-api-rule.\n",
  "package.json": '{ "workspaces": ["packages/*"] }\n',
  "package-lock.json": "{}\n",
  "node_modules/pad/index.js": "module.exports = 1;\n",
  "packages/ui/index.js": "module.exports = 2;\n",
  "packages/api/package.json": '{ "name": "api" }\n',
  "packages/api/index.js": 'console.log(require("pad") + require("../ui"), process.env.MODE);\n',
};

async function openPackage(parts) {
  const shop = await project(parts, MONOREPO);
  const git = (...args) => execFileSync("git", args, { cwd: shop.folder, env: shop.env, encoding: "utf8" });
  shop.put("../.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n");
  const commit = () => [git("init", "-q"), git("add", "-A"), git("commit", "-qm", "First")];
  const engine = await shop.engine({ folder: join(shop.folder, "packages/api") });
  async function run(settings = {}, wish = {}, answerTo?) {
    const created = await engine.create(
      { request: "Add tags", ...wish },
      { unattended: true, checks: [], ...settings },
    );
    const asks = answerTo && answering(created, answerTo);
    await created.drive();
    return Object.assign(created, { asks });
  }
  return { ...shop, git, commit, run };
}

test("a package sees its repository, and only the root's lockfile is changed outside it", async () => {
  const looks = [
    read("../ui/index.js"),
    call("search", { pattern: "exports", path: ".." }),
    call("list_files"),
    read("../../.env"),
    read("../../../.gitconfig"),
    read("missing.js"),
    write("../ui/index.js", "changed\n"),
    write("frozen.js", "changed\n"),
  ];
  const command = `node index.js; cat ../../.env; echo '{ "a": 1 }' > ../../package-lock.json; echo > ../ui/stray.js`;
  const shop = await openPackage({ solo: [all(...looks), shell(command), write("a.js", "a\n"), finish(), finish()] });
  shop.commit();
  const run = await shop.run({}, { solo: true });

  expect(shop.fake.from("solo")[0].prompt).toMatch(/marker-root-rule.*marker-api-rule/s);
  expect(shop.results("solo").slice(0, 9)).toMatchObject([
    gave(/exports = 2/),
    gave(/^\.\.\/ui\/index\.js/m),
    gave(/^index\.js\npackage\.json/),
    refused(/^\.\.\/\.\.\/\.env is a secret/),
    refused(/outside the project/),
    refused(/^missing\.js does not exist/),
    refused(/outside the opened folder/),
    refused(/protected by the project's config/),
    gave(/3 from-root/),
  ]);
  expect(JSON.stringify(shop.results("solo"))).not.toContain("marker-root-secret");
  expect(run.state.notices.join()).toContain("--allow-write ../ui/index.js");
  expect(shop.fake.from("reviewer")[0].prompt).toMatch(/\+\+\+ b\/a\.js.*\+\+\+ b\/\.\.\/\.\.\/package-lock\.json/s);
  expect(await run.files()).toEqual(["../../package-lock.json", "a.js"]);
  expect(Buffer.from(await run.patch()).toString()).toMatch(/b\/package-lock\.json.*b\/packages\/api\/a\.js/s);

  await run.commitToBranch("tags");
  expect(shop.git("diff", "--name-only", "HEAD", "tags")).toBe("package-lock.json\npackages/api/a.js\n");
  await acceptAll(run);
  expect(shop.git("status", "--porcelain")).toBe(" M package-lock.json\n?? packages/api/a.js\n");
  expect(await run.nextSteps()).toMatchObject([{ run: { command: "npm install", folder: "../.." } }]);
  await run.undo();
  expect(shop.git("status", "--porcelain")).toBe("");
});

test("a sibling is changed with the user's consent, given by a setting or by one answer", async () => {
  const changes = [edit("../ui/index.js", "2", "3"), write("../ui/new.js", "new\n")];
  const shop = await openPackage({
    planner: [plan([task("api", "backend", ["index.js"])])],
    api: [call("request_scope", { paths: ["../ui/**"], reason: "It is shared." }), all(...changes), finish()],
  });
  shop.commit();
  const bySetting = await shop.run({ allow_write: ["../ui"] });
  const byAnswer = await shop.run({ unattended: false }, {}, () => "Allow");
  expect(byAnswer.asks.filter(({ kind }) => kind === "consent")).toHaveLength(1);
  for (const run of [bySetting, byAnswer]) expect(await run.files()).toEqual(["../ui/index.js", "../ui/new.js"]);
});

test("a package's new test is tried on the code as it was", async () => {
  const newTest = `const { test } = require("node:test");\ntest("has tags", () => require("../tags.js"));\n`;
  const shop = await openPackage({
    solo: [all(write("tags.js", "\n"), write("test/tags.test.js", newTest), finish())],
  });
  shop.commit();
  const run = await shop.run({ checks: ["node --test"] }, { solo: true });
  expect(getProof(run.state).tests).toEqual([expect.stringContaining("has tags")]);
});

test("a conversation that holds the package alone goes on so", async () => {
  const shop = await openPackage({ solo: () => all(write(`${shop.fake.from("solo").length}.js`, "a\n"), finish()) });
  const first = await shop.run({}, { solo: true });
  shop.commit();
  const second = await shop.run({}, { solo: true, after: first.id });
  const fresh = await shop.run({}, { solo: true });
  expect([first, second, fresh].map(({ state }) => state.prefix)).toEqual(["", "", "packages/api/"]);
  expect([await second.files(), await fresh.files()]).toEqual([["1.js", "2.js"], ["3.js"]]);
});

test("a folder stands alone without a manifest, when it is ignored, and in a repository of dotfiles", async () => {
  const { folder, env, sh } = fixture({ ".gitignore": "tmp\n", "a/go.mod": "", "notes/a.md": "", "tmp/go.mod": "" });
  sh(COMMIT);
  const find = (path, more = {}) => findPackagePrefix(join(folder, path), { ...env, ...more });
  const found = await Promise.all([find("a"), find(""), find("notes"), find("tmp"), find("a", { HOME: folder })]);
  expect(found).toEqual(["a/", "", "", "", ""]);
});

test("paths and globs from the top mean the same from a package", () => {
  const prefix = "apps/web/";
  const paths = ["a.ts", "apps/a.ts", "apps/web/a.ts", "apps/web/b/c.js", "apps/webby/a.ts", "lib/web/b/c.js"];
  for (const path of paths) {
    const local = fromRepositoryPath(prefix, path);
    expect(toRepositoryPath(prefix, local)).toBe(path);
    for (const glob of ["a.ts", "**/*.ts", "apps/**", "apps/*/a.ts", "{apps,lib}/web/b/**", "**/web/b/*"])
      expect(matcher(rebaseGlob(glob, prefix))(local), `${glob} on ${path}`).toBe(matcher([glob])(path));
  }
});
