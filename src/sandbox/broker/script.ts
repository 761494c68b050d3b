import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { quote, type Service } from "../shell";
import { failOnPipeErrors } from "./pipes";
import type { BrokerSetup, Job } from "./protocol";

const COULD_NOT_START = 127;

/**
 * Writes into `folder` the script that sets a command's variables, starts its services and runs it, and gives its path.
 * All that touches the copy or its temporary folder is done by the script, where a planted link leads nowhere.
 */
export async function writeScript(setup: BrokerSetup, job: Job, folder: string, preamble: string[]): Promise<string> {
  const home = join(job.temp, "home");
  const own = { HOME: home, XDG_CONFIG_HOME: join(home, ".config"), TMPDIR: job.temp, TMP: job.temp, TEMP: job.temp };
  const { PATH, ...env }: Record<string, string> = { ...setup.env, ...own, ...job.env };
  const path = quote([...job.path, PATH].join(delimiter));
  const services = await Promise.all(job.services.map((service, n) => prepareService(service, join(folder, `${n}`))));
  const script = join(folder, "script");
  const command = join(folder, "command");
  const lines = [
    ...preamble,
    `[ -d ${quote(home)} ] || cp -R ${quote(join(setup.scratch, "home"))} ${quote(home)}`,
    `cd ${quote(job.cwd)} || exit ${COULD_NOT_START}`,
    formatExports(env),
    process.platform === "win32" ? `PATH=$(cygpath -p ${path}):/usr/bin` : `PATH=${path}`,
    // Windows has no process groups to kill from outside, but Git Bash keeps its own.
    ...(process.platform === "win32" ? ["trap 'trap \"\" TERM; kill 0' EXIT"] : []),
    ...services.flat(),
    // Read from a file, since an argument's length is limited. The braces keep this line out of a report of a crash.
    `{ "$BASH" -c ${quote(`eval "$(< ${quote(command)})"`)} bash 2>&1; } 2>/dev/null`,
  ];
  await writeFile(command, job.strictPipes ? failOnPipeErrors(job.command) : job.command, { mode: 0o600 });
  await writeFile(script, lines.join("\n"), { mode: 0o600 });
  return script;
}

async function prepareService(service: Service, folder: string): Promise<string[]> {
  await mkdir(folder);
  const given: Record<string, string> = {
    SERVICE_DIR: folder,
    SERVICE_PORT: String(await findFreePort()),
    SERVICE_PASSWORD: randomBytes(12).toString("hex"),
  };
  const fill = (value: string): string => value.replace(/\$(SERVICE_[A-Z]+)/g, (text, name) => given[name] ?? text);
  const log = quote(`${folder}.log`);
  const failure = quote(`The service "${service.name}" did not start, so the command was not run.`);
  return [
    formatExports(Object.fromEntries(Object.entries(service.env).map(([name, value]) => [name, fill(value)]))),
    `(${formatExports(given)}; exec "$BASH" -c ${quote(service.start)}) >${log} 2>&1 ||`,
    `  { echo ${failure}; tail -n 30 ${log}; exit ${COULD_NOT_START}; }`,
  ];
}

function formatExports(env: Record<string, string>): string {
  const words = Object.entries(env).map(([name, value]) => quote(`${name}=${value}`));
  return words.length > 0 ? `export -- ${words.join(" ")}` : "";
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
