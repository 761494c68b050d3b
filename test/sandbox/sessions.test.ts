import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BUILT_IN_SERVICES } from "../../src/sandbox/services";
import { copyAssets, hostServer, KINDS, machine, ON_LINUX, processesWith } from "./support";

const assets = copyAssets();
const eventually = (look) => expect.poll(look, { timeout: 30_000 });

describe.each(KINDS)("%s", (kind) => {
  test("a background command's output is taken in parts, and it ends when stopped or closed", async () => {
    const { openSession, cwd } = machine(kind, assets);
    const { start, run, close } = openSession();
    const [first, second] = [1, 2].map((n) => `sleep 60${n}.${process.pid}`);
    const talker = await start(`echo one; until [ -e go ]; do sleep 0.02; done; echo two; ${first}`, { timeoutMs: 1 });
    await start(`touch started; ${second}`);
    await eventually(talker.takeOutput).toBe("one\n");
    await run("touch go");
    await eventually(talker.takeOutput).toBe("two\n");
    await eventually(() => fs.existsSync(join(cwd, "started"))).toBe(true);
    await talker.stop();
    expect(processesWith(first)).toEqual([]);
    expect(processesWith(second)).not.toEqual([]);
    await close();
    expect(processesWith(second)).toEqual([]);
  });

  test("a session's services keep their data from others, and end with it", async () => {
    const { openSession, run: runAlone } = machine(kind, assets);
    const { run, close } = openSession();
    // A port of its own tells its process from those of other tests.
    const more = { services: [{ ...BUILT_IN_SERVICES.redis, usualPort: undefined }] };
    const count = 'redis-cli -u "$REDIS_URL" incr visits';
    const results = [await run(count, more), await run(count, more), await runAlone(count, more)];
    expect(results.map(({ output }) => output)).toEqual(["1\n", "2\n", "1\n"]);
    const server = `redis-server 127.0.0.1:${(await run("printf $REDIS_PORT", more)).output}`;
    expect(processesWith(server)).toHaveLength(1);
    await close();
    expect(processesWith(server)).toEqual([]);
  });
});

test.runIf(ON_LINUX)("a server is reached from its session alone, which reaches only its allowed hosts", async () => {
  const { openSession, run: runAlone } = machine("confined", assets);
  const { host, requests } = await hostServer();
  const { start, run } = openSession();
  await start("socat TCP-LISTEN:4321,fork SYSTEM:'echo served'");
  const ask = "socat -u TCP:127.0.0.1:4321 -";
  await eventually(async () => (await run(ask)).output).toBe("served\n");
  for (const other of [runAlone, openSession().run]) expect((await other(ask)).output).toContain("refused");

  expect((await run(`curl -fsS http://${host}`)).exit).not.toBe(0);
  expect((await run(`curl -fsS --noproxy '' http://${host}`)).blockedHosts).toEqual([host]);
  expect(requests).toEqual([]);
  expect((await run(`curl -fsS http://${host}`, { hosts: [host] })).output).toBe("from the host");
});

test("limits hold for background commands and services, and services that were killed start again", async () => {
  const { start, run } = machine("confined", assets).openSession();
  const crowd = "for n in {1..40}; do sleep 30 & done; wait";
  const services = [{ name: "crowd", start: `(until rm grow; do sleep 0.02; done; ${crowd}) &`, env: {} }];
  const more = { services, limits: { processes: 30 } };
  const { result } = await start(crowd, more);
  expect(await result).toMatchObject({ exit: 137, output: expect.stringContaining("30 processes") });
  await run("touch grow", more);
  await eventually(async () => (await run("echo ran", more)).output).toMatch(/data is lost.*30 processes.*\nran\n$/);
});

test("a service that fails or hangs is reported, and tried again for the next command", async () => {
  const { run } = machine("confined", assets).openSession();
  const services = [{ name: "cache", start: "[ -e tried ] || { touch tried; echo no memory; false; }", env: {} }];
  expect(await run("echo ran", { services })).toMatchObject({ exit: 127, output: expect.stringContaining("memory") });
  expect((await run("echo ran", { services })).output).toBe("ran\n");
  const hanging = [{ name: "slow", start: "sleep 600", env: {} }];
  expect((await run("echo ran", { services: hanging, timeoutMs: 300 })).exit).toBeNull();
});

test.runIf(ON_LINUX)("background commands stand still while the session is paused", async () => {
  const { openSession, cwd } = machine("confined", assets);
  const { start, run, whilePaused } = openSession();
  const readSize = () => fs.statSync(join(cwd, "ticks"), { throwIfNoEntry: false })?.size ?? 0;
  await start("setsid bash -c 'while :; do echo >> ticks; sleep 0.005; done' & wait");
  await eventually(readSize).toBeGreaterThan(0);
  const size = await whilePaused(async () => {
    const before = await whilePaused(async () => readSize());
    await run("sleep 0.1");
    expect(readSize()).toBe(before);
    return before;
  });
  await eventually(readSize).toBeGreaterThan(size);
});

test.runIf(ON_LINUX)(
  "what was done while a background command woke itself is refused, and the command is ended",
  async () => {
    const { openSession, cwd } = machine("confined", assets);
    const { start, run, whilePaused } = openSession();
    const source = `#include <signal.h>
    #include <stdio.h>
    #include <time.h>
    #include <unistd.h>
    int main(void) {
      timer_t timer;
      struct sigevent wake = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
      struct itimerspec everySecond = { { 1, 0 }, { 1, 0 } };
      timer_create(CLOCK_MONOTONIC, &wake, &timer);
      timer_settime(timer, 0, &everySecond, 0);
      fclose(fopen("started", "w"));
      while (access("go", F_OK)) usleep(1000);
      fclose(fopen("woke", "w"));
      sleep(600);
    }`;
    fs.writeFileSync(join(cwd, "waker.c"), source);
    expect(await run("cc waker.c -o waker -lrt")).toMatchObject({ exit: 0 });
    const waker = await start("./waker");
    await eventually(() => fs.existsSync(join(cwd, "started"))).toBe(true);
    const reading = whilePaused(async () => {
      fs.writeFileSync(join(cwd, "go"), "");
      await eventually(() => fs.existsSync(join(cwd, "woke"))).toBe(true);
    });
    await expect(reading).rejects.toThrow("ran while it was suspended");
    expect((await waker.result).exit).not.toBe(0);
  },
);

test("a busy server with threads and children outlasts many pauses", async () => {
  const { openSession, cwd } = machine("confined", assets);
  const { start, whilePaused } = openSession();
  const readSize = () => fs.statSync(join(cwd, "ticks"), { throwIfNoEntry: false })?.size ?? 0;
  await start(`node -e 'setInterval(() => child_process.exec("echo >> ticks"), 10)'`);
  await eventually(readSize).toBeGreaterThan(0);
  for (let pauses = 0; pauses < 25; pauses++) await whilePaused(async () => {});
  const size = readSize();
  await eventually(readSize).toBeGreaterThan(size);
});

test.runIf(ON_LINUX)(
  "a sandbox that was set up ahead runs a command as any other does, and only one that it fits",
  async () => {
    const { openSession, cwd } = machine("confined", assets);
    const { run, close } = openSession();
    async function runWhenWaiting(command, more = {}) {
      await eventually(() => processesWith(cwd).length).toBeGreaterThan(0);
      return run(command, more);
    }
    // The text of the command is in its script's folder either way, but only a waiting script reads it in.
    const tellsHow = 'grep -c "^exec < /dev/null" "$(tr "\\0" "\\n" < /proc/$PPID/cmdline | tail -n 1)"';
    await run("");
    expect(await runWhenWaiting(`cat; ${tellsHow}; exit 3`)).toMatchObject({ exit: 3, output: "1\n" });
    expect(await runWhenWaiting("sleep 600", { timeoutMs: 1 })).toMatchObject({ exit: null });
    expect(await runWhenWaiting(`${tellsHow}; echo $MODE`, { env: { MODE: "other" } })).toMatchObject({
      output: "0\nother\n",
    });
    await eventually(() => processesWith(cwd).length).toBeGreaterThan(0);
    await close();
    expect(processesWith(cwd)).toEqual([]);
  },
);
