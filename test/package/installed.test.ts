import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { root, run } from "../../scripts/programs.mjs";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, call, finish, plan, script, task, write } from "../support/script.mjs";
import { lastJson, node, workshop } from "./support.ts";

const { folder, env } = workshop();
const source = folder("source");
const quietly = (program, args, cwd) => run(program, args, { cwd, stdio: "pipe" });

// A repository of the work tree as it is, so that uncommitted changes are tested and the checkout's dist/ is left alone.
beforeAll(() => {
  const files = quietly("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], root).split("\0");
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(source, file));
  quietly("git", ["init"], source);
  quietly("git", ["add", "--all"], source);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  quietly("git", [...identity, "commit", "--no-verify", "--message", "Test"], source);
});

function archive() {
  symlinkSync(join(root, "node_modules"), join(source, "node_modules"), "junction");
  const packed = folder("packed");
  quietly("npm", ["pack", "--pack-destination", packed], source);
  return join(packed, readdirSync(packed)[0]);
}

async function fakeTeam() {
  const checks = [`node -e "assert.equal(require('./greet.js'), 'hello')"`];
  const fake = await startFakeAnthropic(
    script({
      planner: [call("search", { pattern: "needle" }), plan([task("greet", "backend", ["greet.js"])], { checks })],
      greet: [all(write("greet.js", 'module.exports = "hello";\n'), finish())],
    }),
  );
  onTestFinished(() => fake.close());
  return fake;
}

describe.for([
  ["archive", archive],
  ["git", () => `git+${pathToFileURL(source)}`],
])("installed from %s", ([name, spec]) => {
  const user = folder(`${name}-user`);
  const installed = join(user, "node_modules", "crewboard");
  const project = (use) => {
    const path = folder(`${name}-${use}`);
    writeFileSync(join(path, "notes.txt"), "a needle\n");
    return path;
  };

  beforeAll(() => {
    writeFileSync(join(user, "package.json"), '{ "type": "module" }');
    quietly("npm", ["install", "--prefer-offline", "--no-audit", spec()], user);
  }, 900_000);

  test("crewboard searches, builds, checks and applies", async () => {
    const fake = await fakeTeam();
    const cwd = project("cli");
    expect(quietly("npm", ["exec", "--no", "--", "crewboard", "--version"], user)).toMatch(/\d+\.\d+\.\d+/);
    const unconfined = process.platform === "win32" ? ["--no-sandbox"] : [];
    const args = [join(installed, "dist", "cli.js"), "run", "Greet", "--yes", "--apply", "--json", ...unconfined];
    const { exit, stdout, stderr } = await node(args, { cwd, env: { ...env, ...fake.env } });

    expect(exit, stderr).toBe(0);
    expect(lastJson(stdout)).toMatchObject({ status: "ready", checks: [{ passed: true }], files: ["greet.js"] });
    expect(fake.from("planner")[1].news).toContain("notes.txt");
    expect(readFileSync(join(cwd, "greet.js"), "utf8")).toContain("hello");
  });

  test.runIf(process.platform === "linux")("a worker names the package that it lacks", async () => {
    const args = [join(installed, "dist", "cli.js"), "worker", "--temporal", "127.0.0.1:1"];
    const { exit, stderr } = await node(args, { cwd: user, env });
    expect(stderr).toMatch(/npm install --global @temporalio\/worker@\d/);
    expect(exit).toBe(2);
  });

  test("a script type-checks against the API, and drives a run with it", async () => {
    const fake = await fakeTeam();
    const cwd = project("api");
    const program = `import { openProject } from "crewboard";
      const project = await openProject({ folder: process.cwd() });
      const run = await project.create({ request: "Greet" }, { unattended: true, sandbox: process.platform !== "win32" });
      await run.drive();
      // @ts-expect-error The statuses are a union, not \`any\`.
      if (run.state.status === "splendid") process.exit(1);
      console.log(run.state.status);`;
    writeFileSync(join(user, "use.ts"), program);
    const types = ["--types", "node", "--typeRoots", join(root, "node_modules", "@types")];
    const flags = ["--ignoreConfig", "--strict", "--module", "nodenext", ...types];
    quietly("npm", ["exec", "--no", "--", "tsc", ...flags, join(user, "use.ts")], root);

    const { stdout, stderr } = await node([join(user, "use.js")], { cwd, env: { ...env, ...fake.env } });
    expect(stdout.trim(), stderr).toBe("ready");
  });
});
