import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { copyAssets, KINDS, machine, ON_LINUX, processesWith, put } from "./support";

const assets = copyAssets();
const eventually = (look) => expect.poll(look, { timeout: 30_000 });

/** Starts a plain child and one in a session of its own, and says so. `left()` lists those that still run. */
function sleepers() {
  const seconds = `600.${randomInt(1e9)}`;
  const detach = `require("child_process").spawn("sleep", ["${seconds}"], { detached: true, stdio: "inherit" }).unref()`;
  return { start: `sleep ${seconds} & node -e '${detach}'; echo started`, left: () => processesWith(seconds) };
}

function whenStarted() {
  let onOutput: () => void;
  const started = new Promise((resolve) => {
    onOutput = resolve;
  });
  return { started, onOutput };
}

const brokerOf = (parent) => processesWith(join(assets, "broker.js")).find((found) => found.parent === parent);
/** A service's folder lies two levels down in the broker's. */
const SHOW_SCRATCH = { services: [{ name: "none", start: "true", env: { AT: "$SERVICE_DIR" } }] };
const scratchIn = (cwd) => dirname(dirname(fs.readFileSync(join(cwd, "at"), "utf8").trim()));

describe.each(KINDS)("%s", (kind) => {
  test("a command's exit code and output come back as they were", async () => {
    const { run, cwd } = machine(kind, assets);
    const cases = [
      ["echo a; echo b >&2; echo c; exit 3", 3, "a\nb\nc\n"],
      ["echo a > /dev/stderr", 0, "a\n"],
      ["cat; read line || echo no input", 0, "no input\n"],
      ["printf '\\033[31mred\\033[0m 日本語'", 0, "red 日本語"],
      ['echo "$GIT_PAGER $NO_COLOR"', 0, "cat 1\n"],
      ["cat <<'END'\nit's $(not run) \\n !\nEND", 0, "it's $(not run) \\n !\n"],
      [`: ${"x".repeat(300_000)}; echo long`, 0, "long\n"],
      ["kill -KILL $$", 137, ""],
      ["pwd", 0, `${cwd}\n`],
    ];
    for (const [command, exit, output] of cases) {
      expect(await run(command), command.slice(0, 50)).toEqual({ exit, output, blockedHosts: [] });
    }
  });

  test("it gets allow-listed variables, its own, and its own PATH first", async () => {
    const env = { DEPLOY_TOKEN: "marker", ANTHROPIC_API_KEY: "marker", LANG: "C.UTF-8" };
    const { run, cwd, temp, home } = machine(kind, assets, { env, files: { ".pyenv/version": "3" } });
    put(join(cwd, "bin/node"), "#!/bin/sh\necho mine\n");
    fs.chmodSync(join(cwd, "bin/node"), 0o755);
    const { output } = await run("env; node; touch $TMPDIR/made", {
      env: { MINE: "a 'b' $c" },
      path: [join(cwd, "bin")],
    });
    expect(output).not.toContain("marker");
    const expected = ["LANG=C.UTF-8", "MINE=a 'b' $c", `PYENV_ROOT=${home}/.pyenv`, "mine"];
    expect(output.split("\n")).toEqual(expect.arrayContaining(expected));
    expect(fs.existsSync(join(temp, "made"))).toBe(true);
  });

  test.runIf(ON_LINUX)("a flood keeps its two ends, and little memory", async () => {
    const { run } = machine(kind, assets);
    await run("true");
    const status = () => fs.readFileSync(`/proc/${brokerOf(process.pid).pid}/status`, "utf8");
    const peakMiB = () => /VmHWM:\s*(\d+)/.exec(status())[1] / 1024;
    const before = peakMiB();
    let streamed = 0;
    const onOutput = (text) => (streamed += text.length);
    const { output } = await run("echo first; yes 'a line 😀' | head -c 200000000; echo; echo last", { onOutput });
    expect(output).toMatch(/^first\n.*\[\d+ characters left out.*\nlast\n$/s);
    expect(output.length).toBeLessThan(48_200);
    expect(output.isWellFormed()).toBe(true);
    expect(streamed).toBeGreaterThan(0);
    expect(streamed).toBeLessThan(5_000_000);
    expect(peakMiB() - before).toBeLessThan(50);
  });

  test("no process outlives its command, its time limit, a stop or a close", async () => {
    const { run, shell } = machine(kind, assets);
    const { start, left } = sleepers();
    expect(await run(start)).toMatchObject({ exit: 0, output: "started\n" });
    expect(left()).toEqual([]);

    expect(await run(`${start}; wait`, { timeoutMs: 1_000 })).toMatchObject({ exit: null });
    expect(left()).toEqual([]);

    const stopper = new AbortController();
    const endings = [
      [() => stopper.abort(new Error("stopped")), { signal: stopper.signal }, /stopped/],
      [shell.close, {}, /ended/],
    ];
    for (const [end, more, message] of endings) {
      const { started, onOutput } = whenStarted();
      const rejection = expect(run(`${start}; wait`, { ...more, onOutput })).rejects.toThrow(message);
      await started;
      expect(left().length).toBeGreaterThanOrEqual(2);
      await Promise.all([end(), rejection]);
      expect(left()).toEqual([]);
    }
  });

  test("a broker that dies takes its commands and files with it, and is started again", async () => {
    const { run, cwd } = machine(kind, assets);
    const { start, left } = sleepers();
    const { started, onOutput } = whenStarted();
    const running = run(`echo "$AT" > at; ${start}; wait`, { ...SHOW_SCRATCH, onOutput });
    await started;
    process.kill(brokerOf(process.pid).pid, "SIGKILL");
    await expect(running).rejects.toThrow("The process that runs commands ended: SIGKILL");
    expect([...left(), ...processesWith(scratchIn(cwd))]).toEqual([]);
    expect(fs.existsSync(scratchIn(cwd))).toBe(false);
    expect((await run("echo again")).output).toBe("again\n");
  });

  test("a killed engine leaves no process and no file", async () => {
    const { options, defaults, cwd, home } = machine(kind, assets);
    const { start, left } = sleepers();
    const command = { ...defaults, ...SHOW_SCRATCH, command: `echo "$AT" > at; ${start}; touch ready; wait` };
    const contents = `import { ${kind === "confined" ? "openSandbox" : "openUnconfined"} as open } from "./src/sandbox/${kind}";
      const options = ${JSON.stringify(options)};
      open({ ...options, findProjectPaths: async () => options.project })
        .openSession().start({ ...${JSON.stringify(command)}, signal: new AbortController().signal });`;
    const outfile = join(home, "engine.cjs");
    const define = { "import.meta.url": JSON.stringify(import.meta.url) };
    await build({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", define, outfile });
    const engine = spawn(process.execPath, [outfile], { env: {}, stdio: "inherit" });
    onTestFinished(() => void engine.kill());
    await eventually(() => fs.existsSync(join(cwd, "ready"))).toBe(true);
    expect(fs.existsSync(scratchIn(cwd))).toBe(true);
    engine.kill("SIGKILL");
    const remains = () => [left(), processesWith(scratchIn(cwd)), processesWith(join(assets, "broker.js"))].flat();
    await eventually(remains).toEqual([]);
    expect(fs.existsSync(scratchIn(cwd))).toBe(false);
  });
});
