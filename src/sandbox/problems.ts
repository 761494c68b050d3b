import { readFile } from "node:fs/promises";
import which from "which";

const PACKAGES = { bwrap: "bubblewrap", socat: "socat", nsenter: "util-linux" };
const INSTALLERS = { "apt-get": "install", dnf: "install", pacman: "-S", zypper: "install", apk: "add" };
const APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns";
const PROFILE = "abi <abi/4.0>, profile crewboard-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }";
const PROFILE_FILE = "/etc/apparmor.d/crewboard-bwrap";
const ADD_PROFILE = `echo '${PROFILE}' | sudo tee ${PROFILE_FILE} && sudo apparmor_parser --replace ${PROFILE_FILE}`;

/** What this machine lacks for a sandbox, and how to get it. */
export async function findMissingRequirement(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (process.platform === "darwin") return undefined;
  if (process.platform !== "linux") {
    return "There is no sandbox on native Windows. To get one, open the project in WSL 2 (`wsl --install`).";
  }
  const has = async (program: string): Promise<boolean> =>
    (await which(program, { path: env.PATH, nothrow: true })) !== null;
  const missing: string[] = [];
  for (const [program, name] of Object.entries(PACKAGES)) {
    if (!(await has(program))) missing.push(name);
  }
  if (missing.length === 0) return undefined;
  const need = `The sandbox needs ${missing.join(" and ")}.`;
  for (const [installer, verb] of Object.entries(INSTALLERS)) {
    if (await has(installer)) return `${need} Run \`sudo ${installer} ${verb} ${missing.join(" ")}\`.`;
  }
  return `${need} Install that with your system's package manager.`;
}

/** Turns what a failed trial command printed into its cause and how to fix it. */
export async function explainFailure(failure: string): Promise<string> {
  const summary = `The sandbox cannot start (${failure.split("\n")[0]}).`;
  if (!/namespace|unshare|uid.map|setgroups|RTM_NEWADDR|mount proc/i.test(failure)) {
    return `${summary} Put that right, and test it with \`crewboard doctor\`.`;
  }
  const restricted = await readFile(`/proc/sys/${APPARMOR_SETTING.replace(".", "/")}`, "utf8").catch(() => "");
  return restricted.trim() === "1"
    ? `${summary} AppArmor restricts user namespaces here, as on Ubuntu 24.04: allow them to bubblewrap with \`${ADD_PROFILE}\`.`
    : `${summary} It needs user namespaces: allow them with \`sudo sysctl -w user.max_user_namespaces=10000\`, or start a container with \`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\`.`;
}
