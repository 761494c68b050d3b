import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { quote } from "../shell";
import type { BrokerSetup } from "./protocol";

/** A loopback that several sandboxes share, and that leads nowhere else. */
export interface Network {
  /** Makes a line that starts bubblewrap start it in this network, rather than in a new one. */
  join(line: string): string;
  close(): void;
}

/** Other systems' sandboxes use the host's loopback. */
export function hasOwnLoopback({ confinement }: BrokerSetup): boolean {
  return confinement !== undefined && process.platform === "linux";
}

/** The namespaces last while their files are open, so the process that makes them ends at once. */
export async function openNetwork(bash: string): Promise<Network> {
  const flags = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"];
  const maker = spawn("bwrap", [...flags, bash, "--norc", "-c", "echo $$; read"], { env: { PATH: process.env.PATH } });
  try {
    const errors = text(maker.stderr);
    const failed = once(maker, "close").then(async () => Promise.reject(new Error((await errors).trim())));
    const [pid] = await Promise.race([once(maker.stdout, "data"), failed]);
    const files = ["user", "net"].map((name) => openSync(`/proc/${Number(String(pid))}/ns/${name}`, "r"));
    const [user, net] = files.map((file) => `/proc/${process.pid}/fd/${file}`);
    const enter = `exec nsenter --preserve-credentials --user=${user} --net=${net}`;
    return {
      join: (line) => `${enter} ${quote(bash)} -c ${quote(line.replace(" --unshare-net ", " "))}`,
      close() {
        for (const file of files) closeSync(file);
      },
    };
  } finally {
    maker.stdin.destroy();
  }
}
