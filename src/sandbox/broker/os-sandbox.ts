import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { NetworkConfigSchema, SandboxManager, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { UserError } from "../../run/errors";
import { serial } from "../../run/serial";
import { MAVEN_PREAMBLE, MAVEN_SETTINGS, withProxy } from "../host/maven";
import { type CommandResult, quote } from "../shell";
import { findBlockedPaths } from "./blocked-paths";
import { buildFilePolicy, type FilePolicy, isHidden, restoreLinks, toLibraryConfig } from "./file-policy";
import { buildKernelLimits } from "./limits";
import type { Network } from "./network";
import type { BrokerSetup, Confinement, Job } from "./protocol";
import { startRegistryGuard } from "./registry-guard";
import type { Preamble } from "./script";
import { extendProfile, listUserPorts, writeMktemp } from "./seatbelt";

interface Steps {
  /** Gives the line of shell that runs `preamble` and then the command. */
  prepareLine(preamble: Preamble): Promise<string>;
  executeLine(line: string): Promise<Omit<CommandResult, "blockedHosts">>;
}

/** What a job has besides its copy. */
interface Own {
  /** In the broker's folder, and writable. */
  folders: string[];
  network?: Network;
}

/** On Linux, a second path to the temporary folder. Its real one leaves too little of a socket's 108 bytes. */
const SHORT_TEMP = "/tmp/task-tmp";
/** Where the library puts its proxy on a command's own loopback. */
const LINUX_PROXY_PORT = 3128;
/** The library's SOCKS port is one that apps such as MailDev listen on, so it is moved. */
const SOCKS_PORT = { named: /(?<=(-LISTEN|localhost)\\*:)1080\b/g, moved: "21080" };

/** The broker's side of the OS sandbox. The library keeps its state in its module, so a process has only one. */
export interface OsSandbox {
  run(job: Job, own: Own, steps: Steps): Promise<CommandResult>;
  close(): Promise<void>;
}

export async function startOsSandbox(setup: BrokerSetup, confinement: Confinement): Promise<OsSandbox> {
  const linux = process.platform === "linux";
  const shared = join(setup.scratch, "shared");
  await mkdir(shared, { mode: 0o700 });
  const emptyFile = join(shared, "empty");
  await writeFile(emptyFile, "");
  // The library makes its sockets here.
  process.env.TMPDIR = shared;
  const userPorts = linux ? [] : await listUserPorts();
  const programs = linux ? undefined : await writeMktemp(shared);
  const guard = await startRegistryGuard(setup, confinement, shared);
  const config: SandboxRuntimeConfig = {
    // On Linux a command has a loopback of its own. On macOS no test could start a server without the host's.
    network: {
      allowedDomains: setup.registryHosts,
      deniedDomains: [],
      allowLocalBinding: true,
      // On Linux the file policy keeps the host's sockets out of sight.
      allowAllUnixSockets: linux,
      ...guard.configure([]),
    },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    ripgrep: { command: confinement.ripgrep },
    // The helper that forbids Unix sockets is not used. Naming it spares a slow search for it.
    seccomp: { argv0: "unused" },
    javaAgentJarPath: join(confinement.assets, "vendor/java-proxy-agent/srt-proxy-agent.jar"),
    // On macOS, Go and pip verify certificates through a system service.
    enableWeakerNetworkIsolation: true,
  };
  await SandboxManager.initialize(config);
  const mavenSettings = setup.homeFiles[MAVEN_SETTINGS];
  const proxyPort = linux ? LINUX_PROXY_PORT : SandboxManager.getProxyPort();
  if (mavenSettings && proxyPort)
    await writeFile(join(setup.scratch, "home", MAVEN_SETTINGS), withProxy(mavenSettings, proxyPort));

  // These settings are the whole process's, so commands are wrapped one at a time.
  const oneAtATime = serial();
  const hostsEverAllowed = new Set<string>();
  async function wrap(line: string, job: Job, policy: FilePolicy, commandId: string): Promise<string> {
    const wrapped = await oneAtATime(async () => {
      for (const host of job.hosts) hostsEverAllowed.add(host);
      const network = { ...config.network, ...guard.configure([...hostsEverAllowed]) };
      if (!linux) network.allowUnixSockets = policy.writable;
      SandboxManager.updateConfig({ ...config, network });
      return SandboxManager.wrapWithSandbox(line, setup.bash, toLibraryConfig(policy), undefined, { commandId });
    });
    if (!linux) return extendProfile(wrapped, userPorts, [...setup.registryHosts, ...job.hosts]);
    // The library's mask makes a file unreadable. Package managers stop at such a settings file, but accept an empty one.
    const masked = wrapped.replaceAll(" --ro-bind /dev/null ", ` --ro-bind ${quote(emptyFile)} `);
    return masked.replace(SOCKS_PORT.named, SOCKS_PORT.moved);
  }

  function buildPreamble(job: Job, policy: FilePolicy): string[] {
    const proxySettings = [
      // The library sends private address ranges past its proxy, where a company's registry could not be reached.
      "export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1 NODE_USE_ENV_PROXY=1",
      'export YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTP_PROXY"',
      ...guard.preamble,
      ...MAVEN_PREAMBLE,
      // Java takes its home folder from the system, not from `HOME`.
      `export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS "${quote(`-Duser.home="${join(job.temp, "home")}"`)}`,
    ];
    if (!linux) return proxySettings;
    const hosts = [...new Set([...setup.registryHosts, ...job.hosts])];
    return [
      "mkdir -p /var/tmp 2>/dev/null",
      ...restoreLinks(policy),
      ...buildKernelLimits(job.limits),
      ...proxySettings,
      ...hosts.flatMap((host) => buildLoopbackRelay(host, guard.sockets.get(host))),
    ];
  }

  return {
    async run(job, { folders, network }, { prepareLine, executeLine }) {
      const invalidHost = job.hosts.find((host) => !isHost(host));
      if (invalidHost !== undefined) {
        throw new UserError(
          `"${invalidHost}" cannot be an allowed host. Write example.com, *.example.com or localhost:5432.`,
        );
      }
      const own = { readable: [shared, join(setup.scratch, "home")], writable: folders };
      const policy = buildFilePolicy(setup, confinement, job, own);
      const temp = linux && isHidden("/tmp", policy) ? SHORT_TEMP : job.temp;
      const line = await prepareLine({ lines: buildPreamble(job, policy), temp, programs });
      const commandId = randomUUID();
      SandboxManager.registerCommandNetworkLists(commandId, { allowedDomains: job.hosts });
      // The library keeps only the last 100 refusals of all commands together, so each is taken as it comes.
      const refusals = new Set<string>();
      const store = SandboxManager.getSandboxViolationStore();
      const unsubscribe = store.subscribe(() => {
        for (const violation of store.getViolationsForCommand(commandId)) refusals.add(violation.line);
      });
      try {
        let wrapped = await wrap(line, job, policy, commandId);
        if (temp !== job.temp)
          wrapped = wrapped.replace(" --unshare-pid ", (flag) => ` --bind ${quote(job.temp)} ${temp}${flag}`);
        const result = await executeLine(network?.join(wrapped) ?? wrapped).finally(SandboxManager.cleanupAfterCommand);
        const blockedPaths = result.exit === 0 ? [] : findBlockedPaths(result.output, policy, confinement);
        return {
          ...result,
          blockedHosts: listBlockedHosts([...refusals]),
          blockedPaths: blockedPaths.length > 0 ? blockedPaths : undefined,
        };
      } finally {
        unsubscribe();
        SandboxManager.unregisterCommandNetworkLists(commandId);
      }
    },
    close: SandboxManager.reset,
  };
}

/** Makes an allowed port of the host's loopback, such as a local registry's, appear on the command's own. */
function buildLoopbackRelay(host: string, socket: string | undefined): string[] {
  const [, name, port] = /^(localhost|127\.0\.0\.1):(\d+)$/.exec(host) ?? [];
  if (!port) return [];
  const proxy = `PROXY:127.0.0.1:${name}:${port},proxyport=${LINUX_PROXY_PORT},proxyauth=\${login//%3D/=}`;
  const target = socket ? `UNIX-CONNECT:${socket}` : proxy;
  const listening = `:${Number(port).toString(16).padStart(4, "0")} 00000000:0000 0A`;
  return [
    `login=\${HTTP_PROXY#http://}; login=\${login%@*}`,
    `socat TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr,backlog=1024 "${target}" 2>/dev/null &`,
    `until grep -qi '${listening}' /proc/net/tcp || ! kill -0 $! 2>/dev/null; do sleep 0.01; done`,
  ];
}

/** In the form in which they can be allowed. An address keeps its port, or allowing it would open all of that machine. */
function listBlockedHosts(refusals: string[]): string[] {
  const hosts = refusals
    .flatMap((line) => /^deny network-outbound (\S+)/.exec(line)?.[1] ?? [])
    .map((host) => host.replace(/(?<=\.[a-z]+):(80|443)$/i, ""));
  return [...new Set(hosts)].filter(isHost);
}

function isHost(host: string): boolean {
  return NetworkConfigSchema.safeParse({ allowedDomains: [host], deniedDomains: [] }).success;
}
