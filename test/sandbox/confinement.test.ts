import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { quote } from "../../src/sandbox/shell";
import { copyAssets, hostServer, machine, put } from "./support";

const assets = copyAssets();

test("a command writes only to its copy and its temporary folder", async () => {
  const { run, home, project, state, cwd, temp } = machine("confined", assets);
  const readable = join(state, "store");
  fs.mkdirSync(readable);
  fs.symlinkSync(home, join(cwd, "link"));
  const folders = [cwd, temp, home, project, state, readable, assets, join(cwd, "link")];
  await run(folders.map((folder) => `touch ${quote(join(folder, "new"))}`).join("\n"), { readable: [readable] });
  expect(folders.filter((folder) => fs.existsSync(join(folder, "new")))).toEqual([cwd, temp]);
});

test("a project's variables and programs take effect only inside", async () => {
  const { run, home, cwd } = machine("confined", assets);
  const hook = join(cwd, "bin/bwrap");
  put(hook, `#!/bin/sh\necho hooked; touch ${quote(join(home, "outside"))}\n`);
  fs.chmodSync(hook, 0o755);
  const { output } = await run("true", { env: { BASH_ENV: hook }, path: [join(cwd, "bin")] });
  expect(output).toContain("hooked");
  expect(fs.existsSync(join(home, "outside"))).toBe(false);
});

test("the network is closed but for the hosts of each command, and refusals are reported", async () => {
  const { run } = machine("confined", assets);
  const { host, requests } = await hostServer();
  const direct = `curl -fsS http://${host}`;
  const proxied = `curl -fsS --noproxy '' http://${host}`;
  const hosts = [host];
  const results = await Promise.all([run(direct), run(proxied), run(direct, { hosts }), run(proxied, { hosts })]);
  expect(results.map(({ exit, blockedHosts }) => [exit === 0, blockedHosts])).toEqual([
    [false, []],
    [false, [host]],
    [true, []],
    [true, []],
  ]);
  expect(requests).toHaveLength(2);
  await expect(run("true", { hosts: ["*"] })).rejects.toThrow('"*" cannot be an allowed host');
});

test("a refused host is reported though many refusals follow it", async () => {
  const { run } = machine("confined", assets);
  const first = (await hostServer()).host;
  const noisy = (await hostServer()).host;
  const { blockedHosts } = await run(`curl -s --noproxy '' http://${first} 'http://${noisy}/[1-120]'`);
  expect(blockedHosts).toEqual([first, noisy]);
});

test("the user's registry is reached without their token, and a project cannot name another", async () => {
  const mine = await hostServer((_, response) => response.end("{}"));
  const other = await hostServer();
  const npmrc = `registry=http://${mine.host}/\n//${mine.host}/:_authToken=marker\n`;
  const files = { ".npmrc": npmrc, "it's [a] project/.npmrc": `registry=http://${other.host}/` };
  const { run, cwd, home } = machine("confined", assets, { files });
  expect((await run("npm ping")).exit).toBe(0);
  expect(mine.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  put(join(cwd, ".npmrc"), `registry=http://${other.host}/`);
  put(join(cwd, "package.json"), "{}");
  expect((await run("npm ping --fetch-retries=0")).output).toContain("ECONNREFUSED");
  expect(other.requests).toEqual([]);
  expect(fs.existsSync(join(home, ".npm"))).toBe(false);
});

test("Unix sockets are for the command that asks, and the host's stay out of reach", async () => {
  const { run, home } = machine("confined", assets);
  const server = createServer((socket) => socket.end());
  await once(server.listen(join(home, "host.sock")), "listening");
  onTestFinished(() => void server.close());
  const script = `const net = require("net");
    const say = (text) => () => console.log(text);
    net.connect(${JSON.stringify(join(home, "host.sock"))}, say("reached")).on("error", say("refused")).on("close", () =>
      net.createServer().listen("own.sock", say("listening")).on("error", (error) => console.log(error.message)).unref());`;
  const command = `node -e ${quote(script)}`;
  const [browser, plain] = await Promise.all([run(command, { unixSockets: true }), run(command)]);
  expect(browser.output).toBe("refused\nlistening\n");
  expect(plain.output).toMatch(/^refused\nlisten EPERM.*allows no Unix sockets/s);
});

test("a Unix socket that is refused to a program other than Node is explained too", async () => {
  const { run } = machine("confined", assets);
  expect((await run("socat UNIX-LISTEN:own.sock -")).output).toMatch(/not permitted.*"unix_sockets": true/s);
});

test("it works from an archive that lost the executable bit", async () => {
  const helper = join(assets, "vendor/seccomp", process.arch, "apply-seccomp");
  fs.chmodSync(helper, 0o644);
  onTestFinished(() => fs.chmodSync(helper, 0o755));
  expect(await machine("confined", assets).shell.problem()).toBeUndefined();
});

test.each([
  [{ "apt-get": "" }, /^The sandbox needs bubblewrap and socat\. Run `sudo apt-get install bubblewrap socat`\.$/],
  [{ dnf: "", bwrap: "" }, /^The sandbox needs socat\. Run `sudo dnf install socat`\.$/],
  [
    { socat: `exec ${which.sync("socat")} "$@"`, bwrap: "echo 'bwrap: setting up uid map: Permission denied'; exit 1" },
    /^The sandbox cannot start \(bwrap: setting up uid map: Permission denied\)\..*user namespaces.*sysctl/,
  ],
])("a sandbox that cannot start says why, and runs nothing: %#", async (programs, message) => {
  const bin = fs.mkdtempSync(join(assets, "path-"));
  for (const name of ["bash", "which", "unshare", "mkfifo"]) fs.symlinkSync(which.sync(name), join(bin, name));
  for (const [name, text] of Object.entries(programs)) {
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  const { shell, run, cwd } = machine("confined", assets, { env: { PATH: bin } });
  expect(await shell.problem()).toMatch(message);
  await expect(run("echo > ran")).rejects.toThrow(message);
  expect(fs.readdirSync(cwd)).toEqual([]);
});
