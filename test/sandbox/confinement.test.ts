import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { quote } from "../../src/sandbox/shell";
import { copyAssets, hostServer, machine, ON_LINUX, put } from "./support";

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

test.runIf(process.platform === "linux")(
  "an app can listen on port 1080, and the SOCKS proxy still works",
  async () => {
    const { run } = machine("confined", assets);
    const { host } = await hostServer((_, response) => response.end("through SOCKS"));
    const listen = `node -e 'require("net").createServer().listen(1080, "127.0.0.1", () => process.exit())'`;
    const command = `${listen} && curl -fsS --noproxy '' --proxy "$FTP_PROXY" http://${host} && echo " localhost:1080"`;
    expect((await run(command, { hosts: [host] })).output).toContain("through SOCKS localhost:1080");
  },
);

test("a refused host is reported though many refusals follow it", async () => {
  const { run } = machine("confined", assets);
  const first = (await hostServer()).host;
  const noisy = (await hostServer()).host;
  const { blockedHosts } = await run(`curl -s --noproxy '' http://${first} 'http://${noisy}/[1-120]'`);
  expect(blockedHosts).toEqual([first, noisy]);
});

test("the user's registry is reached, and a project cannot name another", async () => {
  const mine = await hostServer((_, response) => response.end("{}"));
  const other = await hostServer();
  const npmrc = `registry=http://${mine.host}/\n`;
  const files = { ".npmrc": npmrc, "it's [a] project/.npmrc": `registry=http://${other.host}/` };
  const { run, cwd, home } = machine("confined", assets, { files });
  expect((await run("npm ping")).exit).toBe(0);
  expect(mine.requests).toHaveLength(1);
  put(join(cwd, ".npmrc"), `registry=http://${other.host}/`);
  put(join(cwd, "package.json"), "{}");
  expect((await run("npm ping --fetch-retries=0")).output).toContain(ON_LINUX ? "ECONNREFUSED" : "EPERM");
  expect(other.requests).toEqual([]);
  expect(fs.existsSync(join(home, ".npm"))).toBe(false);
});

test.runIf(ON_LINUX)("a command's own Unix sockets work, however long the path of its temporary folder", async () => {
  const { run, state } = machine("confined", assets);
  const temp = join(state, "long".repeat(30));
  fs.mkdirSync(temp);
  const script = "import multiprocessing; print(multiprocessing.Manager().list([42])[0])";
  expect(await run(`python3 -c '${script}'`, { temp })).toMatchObject({ exit: 0, output: "42\n" });
});

test.runIf(ON_LINUX)(
  "the host's sockets are out of reach: hidden, abstract, or in a folder that may be read",
  async () => {
    const { run, openSession, home } = machine("confined", assets);
    const allowed = join(home, "data");
    fs.mkdirSync(join(allowed, "deep"), { recursive: true });
    const addresses = [join(home, "host.sock"), join(allowed, "listed.sock"), join(allowed, "old.sock"), `\0${home}`];
    for (const address of addresses) {
      const server = createServer((socket) => socket.end());
      await once(server.listen(address), "listening");
      onTestFinished(() => void server.close());
    }
    // The kernel does not list it under its new name.
    addresses[2] = join(allowed, "deep/moved.sock");
    fs.renameSync(join(allowed, "old.sock"), addresses[2]);
    const script = `for (const address of ${JSON.stringify(addresses)})
    net.connect(address, () => console.log("reached")).on("error", () => console.log("refused"))`;
    for (const runIn of [run, openSession().run]) {
      const { output } = await runIn(`node -e ${quote(script)}`, { allowedPaths: [allowed, addresses[1]] });
      expect(output).toBe("refused\n".repeat(4));
    }
  },
);

test.runIf(ON_LINUX).each([
  [{ "apt-get": "" }, /^The sandbox needs bubblewrap and socat\. Run `sudo apt-get install bubblewrap socat`\.$/],
  [{ dnf: "", bwrap: "" }, /^The sandbox needs socat\. Run `sudo dnf install socat`\.$/],
  [
    {
      socat: `exec ${which.sync("socat", { nothrow: true })} "$@"`,
      bwrap: "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
    },
    /^The sandbox cannot start \(bwrap: setting up uid map: Permission denied\)\..*user namespaces.*sysctl/,
  ],
])("a sandbox that cannot start says why, and runs nothing: %#", async (programs, message) => {
  const bin = fs.mkdtempSync(join(assets, "path-"));
  for (const name of ["bash", "which", "unshare", "nsenter", "mkfifo"])
    fs.symlinkSync(which.sync(name), join(bin, name));
  for (const [name, text] of Object.entries(programs)) {
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  const { shell, run, cwd } = machine("confined", assets, { env: { PATH: bin } });
  expect(await shell.problem()).toMatch(message);
  await expect(run("echo > ran")).rejects.toThrow(message);
  expect(fs.readdirSync(cwd)).toEqual([]);
});
