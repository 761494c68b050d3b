// The profile for macOS is only text, so it can be made and read anywhere. Seatbelt itself is not run here.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { expect, test } from "vitest";
import { buildFilePolicy, toLibraryConfig } from "../../src/sandbox/broker/file-policy";
import { extendProfile, parseListeningPorts, writeMktemp } from "../../src/sandbox/broker/seatbelt";
import { readBaseEnvironment } from "../../src/sandbox/host/base-environment";
import { buildReadPolicy } from "../../src/sandbox/host/read-policy";
import { machine } from "./support";

const NETSTAT = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50111        127.0.0.1.5432         ESTABLISHED
`;

async function buildProfile() {
  const { home, state, cwd, options, defaults } = machine("unconfined", import.meta.dirname);
  const base = await readBaseEnvironment(options.env);
  const reads = buildReadPolicy(options.env, base, { home, project: options.project, bash: "/bin/bash" }, "darwin");
  const places = { reads, assets: import.meta.dirname, home };
  const policy = buildFilePolicy({ scratch: join(state, "scratch") }, places, defaults, { readable: [], writable: [] });
  const { denyRead, allowRead, allowWrite, denyWrite } = toLibraryConfig(policy, "darwin").filesystem;
  const toPaths = (rules) => rules.map(({ path }) => path);
  const wrapped = wrapCommandWithSandboxMacOS({
    command: "true",
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    httpProxyPort: 3128,
    readConfig: {
      denyOnly: [],
      allowWithinDeny: [],
      literalDenyOnly: toPaths(denyRead),
      literalAllowWithinDeny: toPaths(allowRead),
    },
    writeConfig: { allowOnly: [], denyWithinAllow: denyWrite, literalAllowOnly: toPaths(allowWrite) },
  });
  const line = extendProfile(wrapped, parseListeningPorts(NETSTAT), ["localhost:8080"]);
  const words = execFileSync("bash", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" }).split("\0");
  const rules = words[words.indexOf("-p") + 1].replace(/^;.*$/gm, "").split(/^(?=\()/m);
  return { rules, home, state, cwd, project: options.project.folder };
}

/** As Seatbelt does, takes the last rule for the operation that names the path or a folder of it, or no path at all. */
function judge(rules, operation, path) {
  const matches = (rule) => {
    const folders = [...rule.matchAll(/\(subpath ("[^"]+")\)/g)].map(([, quoted]) => JSON.parse(quoted));
    if (!/\((subpath|literal|regex|vnode-type|require-all)/.test(rule)) return true;
    return folders.some((folder) => folder === "/" || `${path}/`.startsWith(`${folder}/`));
  };
  const rule = rules.findLast((text) => text.split(/[\s)]/)[1] === operation && matches(text));
  return rule?.startsWith("(allow") ? "allow" : "deny";
}

test("the copy can be read and written, and the home folder, the project and other runs cannot", async () => {
  const { rules, home, state, cwd, project } = await buildProfile();
  const paths = [
    join(cwd, "a.js"),
    "/usr/bin/env",
    join(home, ".ssh/id"),
    join(project, ".env"),
    join(state, "runs/a"),
  ];
  expect(paths.map((path) => judge(rules, "file-read*", path))).toEqual(["allow", "allow", "deny", "deny", "deny"]);
  expect(paths.map((path) => judge(rules, "file-write*", path))).toEqual(["allow", "deny", "deny", "deny", "deny"]);
});

test("the user's servers are closed after loopback is opened, but for one that is allowed", async () => {
  const outbound = (await buildProfile()).rules.flatMap(
    (rule) => /^\((\w+) network-outbound \(remote ip "localhost:(.+?)"/.exec(rule)?.slice(1).join(" ") ?? [],
  );
  expect(outbound).toEqual(["allow *", "allow 3128", "deny 5432"]);
});

test("PostgreSQL, Chromium and file watching have what they need, after the rule that denies all", async () => {
  const profile = (await buildProfile()).rules.join("");
  expect(profile).toMatch(/\(deny default.*\(allow ipc-sysv-shm\).*mach-register.*com\.apple\.FSEvents/s);
  const [, pattern] = /global-name-regex #"(.+?)"/.exec(profile);
  expect("org.chromium.Chromium.MachPortRendezvousServer.4321").toMatch(new RegExp(pattern));
});

test("mktemp makes its files in the command's own temporary folder", async () => {
  const { state, temp, cwd } = machine("unconfined", import.meta.dirname);
  const mktemp = join(await writeMktemp(state), "mktemp");
  const make = (...args) => execFileSync(mktemp, args, { cwd, env: { TMPDIR: `${temp}/` }, encoding: "utf8" }).trim();
  expect(dirname(make())).toBe(temp);
  const folder = make("-d", "-t", "my name");
  expect([folder.slice(0, -11), fs.statSync(folder).isDirectory()]).toEqual([join(temp, "my name"), true]);
  expect(dirname(make("-dt", "joined"))).toBe(temp);
  expect(make("here.XXXXXX")).toMatch(/^here\.\w{6}$/);
});
