import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { COULD_NOT_START, formatExports, quote, type Service } from "../shell";
import { hasOwnLoopback } from "./network";
import type { BrokerSetup } from "./protocol";

export interface ServiceScripts {
  /** Holds the services' files. */
  folder: string;
  /** Lines of shell that tell a command where the services are. */
  exports: string[];
  /** Lines of shell that start them, or else exit. */
  start: string[];
  /** Expressions for `sed -E` that put their addresses in a `.env`. */
  envFileEdits: string[];
}

type Login = Record<"SERVICE_PORT" | "SERVICE_PASSWORD", string>;

/** Where sandboxes have a loopback each, a service keeps its address, so that one `.env` is right for all of them. */
const logins = new Map<string, Promise<Login>>();

export async function prepareServices(
  setup: BrokerSetup,
  services: Service[],
  folder: string,
): Promise<ServiceScripts> {
  const scripts: ServiceScripts = { folder, exports: [], start: [], envFileEdits: [] };
  for (const [index, service] of services.entries()) {
    const own = join(folder, `${index}`);
    await mkdir(own);
    const key = `${index} ${service.name}`;
    const login = logins.get(key) ?? chooseLogin();
    if (hasOwnLoopback(setup)) logins.set(key, login);
    const given: Record<string, string> = { SERVICE_DIR: own, ...(await login) };
    if (hasOwnLoopback(setup) && service.usualPort) {
      given.SERVICE_PORT = String(service.usualPort);
      given.SERVICE_IS_PRIVATE = "1";
    }
    const fill = (value: string): string => value.replace(/\$(SERVICE_[A-Z]+)/g, (text, name) => given[name] ?? text);
    const env = Object.fromEntries(Object.entries(service.env).map(([name, value]) => [name, fill(value)]));
    const log = quote(`${own}.log`);
    const failure = quote(`The service "${service.name}" did not start, so the command was not run.`);
    scripts.exports.push(formatExports(env));
    scripts.start.push(
      `(${formatExports({ ...env, ...given })}; exec "$BASH" -c ${quote(service.start)}) >${log} 2>&1 ||`,
      `  { echo ${failure}; tail -n 30 ${log}; exit ${COULD_NOT_START}; }`,
    );
    scripts.envFileEdits.push(...(service.envFileEdits ?? []).map(fill));
  }
  return scripts;
}

async function chooseLogin(): Promise<Login> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return { SERVICE_PORT: String(port), SERVICE_PASSWORD: randomBytes(12).toString("hex") };
}
