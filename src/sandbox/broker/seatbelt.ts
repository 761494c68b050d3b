import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

// What the library's profile for macOS lacks. In a profile, the last rule that matches decides.

const NEEDED_RULES = [
  // PostgreSQL.
  "(allow ipc-sysv-shm)",
  "(allow ipc-sysv-sem)",
  // Chromium's processes find each other by this service.
  '(allow mach-register mach-lookup (global-name-regex #"\\.MachPortRendezvousServer\\.[0-9]+$"))',
  // Watching files.
  '(allow mach-lookup (global-name "com.apple.FSEvents"))',
];
/** The heading that follows the rules for the network. */
const FILE_RULES = "\n; File read\n";
/** Given no folder and no template, the system's `mktemp` ignores TMPDIR for a folder that all of the user's programs share. */
const MKTEMP = `#!/bin/sh
flags= previous= name=tmp
for word; do
  case $previous$word in
    -t?*) name=$word ;;
    -t) previous=-t; continue ;;
    -[dqu]t) flags="$flags \${word%t}"; previous=-t; continue ;;
    -[dqu] | -[dqu][dqu] | --directory) flags="$flags $word" ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
  previous=
done
exec /usr/bin/mktemp $flags "\${TMPDIR%/}/$name.XXXXXXXXXX"
`;

/** The TCP ports that listen, from what `netstat -an` prints on macOS. */
export function parseListeningPorts(table: string): number[] {
  const ports = [...table.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN/gm)].map(([, port]) =>
    Number(port),
  );
  return [...new Set(ports)];
}

/**
 * A profile cannot tell who listens on a port, and commands share the user's loopback. So the ports that are in use
 * before any command has started count as the user's.
 */
export async function listUserPorts(): Promise<number[]> {
  const { stdout } = await promisify(execFile)("/usr/sbin/netstat", ["-an", "-p", "tcp"], { maxBuffer: 2 ** 26 });
  return parseListeningPorts(stdout);
}

/** `wrapped` is the library's line of shell, which holds the profile in single quotes. */
export function extendProfile(wrapped: string, userPorts: readonly number[], allowedHosts: readonly string[]): string {
  if (!wrapped.includes(FILE_RULES)) throw new Error("The sandbox's profile has changed its form.");
  const closed = userPorts
    .filter((port) => !allowedHosts.includes(`localhost:${port}`) && !allowedHosts.includes(`127.0.0.1:${port}`))
    .map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return wrapped.replace(FILE_RULES, () => `\n${[...NEEDED_RULES, ...closed].join("\n")}\n${FILE_RULES}`);
}

/** Gives a folder to put first on a command's PATH. */
export async function writeMktemp(shared: string): Promise<string> {
  const folder = join(shared, "bin");
  await mkdir(folder);
  await writeFile(join(folder, "mktemp"), MKTEMP, { mode: 0o755 });
  return folder;
}
