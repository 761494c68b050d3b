import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildFilePolicy, isHidden, toLibraryConfig } from "../../src/sandbox/broker/file-policy";
import { readBaseEnvironment } from "../../src/sandbox/host/base-environment";
import { buildReadPolicy } from "../../src/sandbox/host/read-policy";
import { quote } from "../../src/sandbox/shell";
import { copyAssets, machine, ON_LINUX, put } from "./support";

const assets = copyAssets();

/** A home folder in which each file holds its own name. `read` gives those that a command could read. */
function homeWith(paths, { programs = [], onPath = [] } = {}) {
  const files = Object.fromEntries([...paths, ...programs].map((path) => [path, `# ${path}\n`]));
  const place = machine("confined", assets, { files });
  for (const path of programs) fs.chmodSync(join(place.home, path), 0o755);
  for (const folder of onPath) place.options.env.PATH += `:${join(place.home, folder)}`;
  const link = (path, target) => {
    fs.mkdirSync(dirname(join(place.home, path)), { recursive: true });
    fs.symlinkSync(join(place.home, target), join(place.home, path));
  };
  async function read(more = {}, wanted = Object.keys(files)) {
    const { output } = await place.run(`cd ${quote(place.home)}; cat ${wanted.map(quote).join(" ")} 2>&-`, more);
    return output.match(/(?<=^# ).*/gm) ?? [];
  }
  return { ...place, link, read };
}

test("in the home folder a command reads version managers and what it is given, and nothing else", async () => {
  const hidden = ["it's [a] project/.env", "state/other temp/a", "code/other/.env", "Downloads/a.pem", "notes.txt"];
  hidden.push(".ssh/id_ed25519", ".npmrc", ".config/gh/hosts.yml", ".cargo/credentials.toml", ".local/share/app/db");
  const open = [".nvm/nvm.sh", ".local/share/fnm/a", ".volta/a", ".local/share/mise/a", ".asdf/a", ".pyenv/version"];
  open.push(".local/share/uv/python/a", ".rustup/settings.toml", ".sdkman/a", ".local/share/pnpm/a", ".local/lib/a");
  open.push("go/pkg/mod/cache/download/a", "state/store/a");
  const { read, state } = homeWith([...hidden, ...open]);
  expect(await read({ readable: [join(state, "store")] })).toEqual(open);
});

test("a folder on PATH opens its toolchain, but not what lies around it", async () => {
  const hidden = ["notes.txt", "share/a", "bin/.env", "scripts/hosts.txt", ".local/share/app/db", ".cargo/config.toml"];
  hidden.push("other/.git/config", "other/lib/a.rb", "other/.env", "web/.env", "node/etc/npmrc", "conda/.condarc");
  hidden.push(".nvm/versions/node/v18/etc/npmrc", ".m2/settings.xml", ".docker/bin/a", "go/src/mine/a.go");
  const open = ["bin/a", ".local/bin/a", ".cargo/bin/a", "other/bin/a", "web/node_modules/.bin/a"];
  open.push("web/node_modules/a/a.js", "node/bin/a", "node/lib/a", "conda/bin/a", "conda/conda-meta/a", "conda/ssl/a");
  open.push(".config/tool/bin/a", ".config/tool/lib/a", "go/bin/a", ".nvm/versions/node/v20/bin/a", ".m2/repository/a");
  const programs = ["tool", "scripts/tool"];
  const onPath = ["", "scripts", ...[...hidden, ...open].filter((path) => /bin\/a$/.test(path)).map(dirname)];
  const { read } = homeWith([...hidden, ...open], { programs, onPath });
  expect(await read()).toEqual([...open, ...programs]);
});

test("links on the way to a toolchain still work, and a link to anything else opens nothing", async () => {
  const files = ["apps/tool/lib/a", "apps/tool/notes.txt", "disk/pyenv/version", "Documents/tax.txt"];
  const { read, link } = homeWith(files, { programs: ["apps/tool/bin/tool"], onPath: ["bin"] });
  link("apps/current", "apps/tool");
  link("bin/tool", "apps/current/bin/tool");
  link("bin/tax", "Documents/tax.txt");
  link(".pyenv", "disk/pyenv");
  const wanted = ["bin/tool", "apps/current/lib/a", "apps/current/notes.txt", ".pyenv/version", "bin/tax"];
  expect(await read({}, wanted)).toEqual(["apps/tool/bin/tool", "apps/tool/lib/a", "disk/pyenv/version"]);
});

test("the Python of the project's virtual environment is readable, though it is not on PATH", async () => {
  const { read, link } = homeWith(["py/lib/os.py", "other/lib/a"], { programs: ["py/bin/python3", "other/bin/tool"] });
  link("it's [a] project/.venv/bin/python", "py/bin/python3");
  link("it's [a] project/venv/bin/python", "other/bin/tool");
  expect(await read()).toEqual(["py/lib/os.py", "py/bin/python3"]);
});

test("certificates and local registries that the user's settings name are readable", async () => {
  const { read, home, options } = homeWith(["my certs/npm.pem", "my certs/node.pem", "wheels/a", "my certs/key.pem"]);
  put(join(home, ".npmrc"), `cafile=${home}/my certs/npm.pem\n`);
  put(join(home, ".config/pip/pip.conf"), `[global]\nfind-links = ${home}/wheels\n`);
  options.env.NODE_EXTRA_CA_CERTS = join(home, "my certs/node.pem");
  expect(await read()).toEqual(["my certs/npm.pem", "my certs/node.pem", "wheels/a"]);
});

test("mise's default versions are carried over, without its variables", async () => {
  const files = { ".config/mise/config.toml": '[tools]\nnode = "22"\n[env]\nTOKEN = "marker"\n' };
  const { output } = await machine("confined", assets, { files }).run("cat ~/.config/mise/config.toml");
  expect(output.trim()).toBe('[tools]\nnode = "22"');
});

test.runIf(ON_LINUX)("outside the home folder, only the system's folders are readable", async () => {
  const elsewhere = fs.mkdtempSync("/var/tmp/other-project-");
  onTestFinished(() => fs.rmSync(elsewhere, { recursive: true }));
  const paths = ["/etc/passwd", "/usr/bin/env", elsewhere, "/var/log", join(process.cwd(), "package.json")];
  const { run } = machine("confined", assets);
  const { output } = await run(`ls -d ${paths.map(quote).join(" ")} 2>&-; cat /etc/shadow 2>&-; touch /var/tmp/a`);
  expect(output).toBe("/etc/passwd\n/usr/bin/env\n");
});

test("what the user allows is readable, but for credentials, the project and other copies", async () => {
  const hidden = [".ssh/id_ed25519", ".config/gh/hosts.yml", "it's [a] project/.env", "state/other/a"];
  const { read, run, home } = homeWith(["data/a.csv", "notes.txt", ...hidden]);
  const nested = ["data/.env", "data/.env.local", "data/.git/config"];
  for (const path of nested) put(join(home, path), `# ${path}\n`);
  const allowedPaths = ["~/data/", join(home, ".ssh")];
  expect(await read({ allowedPaths }, ["data/a.csv", "notes.txt", ...hidden, ...nested])).toEqual(["data/a.csv"]);
  expect(await read({ allowedPaths: ["~"] })).toEqual(["data/a.csv", "notes.txt"]);
  expect(await run("touch mine", { allowedPaths: ["~"] })).toMatchObject({ exit: 0 });
  await expect(run("true", { allowedPaths: ["data"] })).rejects.toThrow('"data" cannot be a path');
});

test("a failure on a hidden path is reported, unless the path must stay hidden", async () => {
  const never = [".aws/credentials", ".config/gh/hosts.yml", "it's [a] project/a", "state/other/a", "u/.ssh/id"];
  const { run, home } = homeWith(["my data/a.csv", "notes.txt", ...never]);
  const file = join(home, "my data/a.csv");
  const readers = [`cat ${quote(file)}`, `node -e 'fs.readFileSync(process.argv[1])' ${quote(file)}`, quote(file)];
  for (const command of readers) {
    expect((await run(command)).blockedPaths, command).toEqual([{ path: file, folder: dirname(file) }]);
  }
  expect((await run(`cat ${home}/notes.txt`)).blockedPaths).toEqual([{ path: join(home, "notes.txt") }]);

  const paths = [...never, "absent.txt"].map((path) => quote(join(home, path)));
  expect((await run(`cat ${paths.join(" ")} /usr/bin`)).blockedPaths).toBeUndefined();
  expect((await run(`cat ${quote(file)}; true`)).blockedPaths).toBeUndefined();
});

test.each([[[]], [["~"]]])("on macOS, with %j allowed, no rule closes the copy again", async (allowedPaths) => {
  const { home, state, cwd, temp, options, defaults } = homeWith(["data/a.csv", ".nvm/nvm.sh", "state/other/a"]);
  const base = await readBaseEnvironment(options.env);
  const reads = buildReadPolicy(options.env, base, { home, project: options.project, bash: "/bin/bash" }, "darwin");
  const scratch = join(state, "scratch");
  const own = { readable: [], writable: [temp] };
  const policy = buildFilePolicy({ scratch }, { reads, assets, home }, { ...defaults, allowedPaths }, own);
  const { allowRead, denyRead } = toLibraryConfig(policy, "darwin").filesystem;
  const [allowed, denied] = [allowRead, denyRead].map((rules) => rules.map(({ path }) => path));
  expect(allowed).toEqual(expect.arrayContaining([cwd, temp, join(home, ".nvm")]));
  // The library repeats, after all that it allows, each denied folder that lies inside an allowed one.
  const repeated = denied.filter((folder) => allowed.some((path) => folder.startsWith(`${path}/`)));
  expect(repeated.filter((folder) => cwd.startsWith(folder))).toEqual([]);
  expect(allowed.includes(join(home, "data"))).toBe(allowedPaths.length > 0);
  expect(isHidden(join(state, "other/a"), policy)).toBe(true);
});
