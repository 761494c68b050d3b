import { writeFile } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { COULD_NOT_START, formatExports, quote } from "../shell";
import { prepareStrictPackageScripts } from "./package-scripts";
import { failOnPipeErrors } from "./pipes";
import type { BrokerSetup, Job } from "./protocol";
import type { ServiceScripts } from "./service-scripts";

/** The user's own programs get about three times a command's share of a busy processor. */
const NICENESS = 5;

/** What the sandbox adds to a command's script. */
export interface Preamble {
  lines: string[];
  /** The path by which the command knows its temporary folder. */
  temp: string;
  /** A folder of programs that come before all others. */
  programs?: string;
}

/**
 * Writes into `folder` the script that sets a command's variables, starts its services and runs it, and gives its path.
 * All that touches the copy or its temporary folder is done by the script, where a planted link leads nowhere.
 */
export async function writeScript(
  setup: BrokerSetup,
  job: Job,
  folder: string,
  { lines: preamble, temp, programs }: Preamble,
  services: ServiceScripts,
): Promise<string> {
  const home = join(job.temp, "home");
  const draft = quote(`${home}-${basename(setup.scratch)}-${basename(folder)}`);
  const own = {
    HOME: home,
    XDG_CONFIG_HOME: join(home, ".config"),
    TMPDIR: temp,
    TMP: temp,
    TEMP: temp,
    // Go reuses a compiled dependency only at the same path. On Linux, this one is the same for every copy.
    GOMODCACHE: join(temp, "go-modules"),
  };
  const { PATH, ...env }: Record<string, string> = { ...setup.env, ...own, ...job.env };
  const path = quote([...(programs ? [programs] : []), ...job.path, PATH].join(delimiter));
  const workingFolder = quote(join(job.cwd, job.subfolder ?? ""));
  const script = join(folder, "script");
  const command = join(folder, "command");
  const lines = [
    ...preamble,
    ...(job.awaitsCommand ? [`command -p cat > ${quote(command)}`, "exec < /dev/null"] : []),
    // Another command may start at the same time, and must not find half of the folder.
    `[ -d ${quote(home)} ] || { cp -R ${quote(join(setup.scratch, "home"))} ${draft} && mv ${draft} ${quote(home)}; }`,
    `{ [ -d ${workingFolder} ] || mkdir -p ${workingFolder}; } && cd ${workingFolder} || exit ${COULD_NOT_START}`,
    formatExports(env),
    // Git's programs come first, or `env bash` in npm's launcher would find WSL's, and `find` would be Windows' own.
    process.platform === "win32" ? `PATH=/usr/bin:$(cygpath -p ${path})` : `PATH=${path}`,
    // Windows has no process groups to kill from outside, but Git Bash keeps its own.
    ...(process.platform === "win32" ? ["trap 'trap \"\" TERM; kill 0' EXIT"] : []),
    ...services.exports,
    ...services.start,
    ...(job.envFiles ?? []).flatMap((file) => editEnvFile(file, services.envFileEdits)),
    ...(job.strictPipes ? await prepareStrictPackageScripts(folder) : []),
    // Read from a file, since an argument's length is limited. The braces keep this line out of a report of a crash.
    `{ command -p nice -n ${NICENESS} "$BASH" -c ${quote(`eval "$(< ${quote(command)})"`)} bash 2>&1; } 2>/dev/null`,
  ];
  await writeFile(command, job.strictPipes ? failOnPipeErrors(job.command) : job.command, { mode: 0o600 });
  await writeFile(script, lines.join("\n"), { mode: 0o600 });
  return script;
}

/** Keeps what commands have added. The file is written only if it changes, since a dev server restarts when it is. */
function editEnvFile(path: string, edits: string[]): string[] {
  if (edits.length === 0) return [];
  const file = quote(`./${path}`);
  return [
    `[ -f ${file} ] && edited=$(sed -E ${edits.map((edit) => `-e ${quote(edit)}`).join(" ")} ${file}) &&`,
    `  [ "$edited" != "$(< ${file})" ] && printf '%s\\n' "$edited" > ${file}`,
  ];
}
