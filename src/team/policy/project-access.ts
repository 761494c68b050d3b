import { dirname } from "node:path";
import { matcher } from "../../run/glob";
import { askUser, notice, type RunJournal, type Waiter } from "../../run/journal";
import { ALLOW, REFUSE } from "../../run/schema/asks";
import { CONFIG_FILE, type ProjectConfig } from "../../run/schema/config";
import { authorText } from "../../run/views/wording";
import type { BlockedPath } from "../../sandbox/shell";
import type { Consents } from "../../store/consents";
import type { Workspace } from "../../workspace/workspace";
import type { ConsentCard, Want } from "./consent-card";

/** What a run may reach beyond its copies: by a setting, by an answer in this run, or by one kept for the project. */
export interface ProjectAccess {
  /** Without those that the project's config asks for. */
  listOwnHosts(): string[];
  /** With them, if the user agrees. This and the next ask only if they are given a waiter. */
  admitHosts(waiter?: Waiter): Promise<string[]>;
  /** The committed `.env` files that commands get, if the user agrees. */
  admitEnvFiles(waiter?: Waiter): Promise<string[]>;
  listPaths(): string[];
  /** Asks for hosts that could not be reached. Each is asked for once in a run. Gives those that are now allowed. */
  askForHosts(hosts: readonly string[], waiter: Waiter): Promise<string[]>;
  /** Asks for a hidden path that a command failed on, once in a run. */
  askForPath(blocked: BlockedPath, waiter: Waiter): Promise<boolean>;
}

interface Parts {
  journal: RunJournal;
  config: ProjectConfig;
  workspace: Pick<Workspace, "listCommittedEnvFiles">;
  consents: Consents;
  card: ConsentCard;
}

const ALLOW_FOLDER = "Allow its whole folder";
const ALLOW_ALWAYS = "Always allow in this project";

function toEnvFileWant(path: string): Want {
  return {
    text: "Commands may need this file, which is committed but has a secret file's name. They would get it as git has it.",
    detail: path,
    flags: [`--share-secret ${path}`],
    isOptional: true,
  };
}

export function openProjectAccess({ journal, config, workspace, consents, card }: Parts): ProjectAccess {
  const { state } = journal;
  const refusedHosts = new Set<string>();

  function listOwnHosts(): string[] {
    return [...state.settings.allow_hosts, ...state.allowedHosts, ...consents.list("host")];
  }

  function findHostsWant(): (Want & { hosts: string[] }) | undefined {
    const own = listOwnHosts();
    const hosts = config.hosts.filter((host) => !own.includes(host));
    if (hosts.length === 0) return undefined;
    const text = `${CONFIG_FILE} asks that agents may reach these hosts.`;
    return { text, detail: hosts.join(", "), flags: hosts.map((host) => `--allow-host ${host}`), hosts };
  }

  async function listUnsharedEnvFiles(): Promise<string[]> {
    // Workers get only the files that the user names for them.
    if (state.settings.temporal) return [];
    const isShared = matcher(state.settings.share_secrets);
    return (await workspace.listCommittedEnvFiles()).filter((path) => !isShared(path));
  }

  card.add(async () => (await listUnsharedEnvFiles()).map(toEnvFileWant));
  card.add(() => [findHostsWant() ?? []].flat());

  return {
    listOwnHosts,
    async admitHosts(waiter) {
      const want = findHostsWant();
      const isAllowed = want !== undefined && (await card.isAllowed(want, waiter));
      return [...listOwnHosts(), ...(isAllowed ? want.hosts : [])];
    },
    async admitEnvFiles(waiter) {
      const allowed: string[] = [];
      for (const path of await listUnsharedEnvFiles())
        if (await card.isAllowed(toEnvFileWant(path), waiter)) allowed.push(path);
      return allowed;
    },
    listPaths() {
      const granted = state.asks.flatMap(({ kind, answer, detail = "" }) => {
        if (kind !== "path") return [];
        if (answer === ALLOW_FOLDER) return dirname(detail);
        return answer === ALLOW ? detail : [];
      });
      return [...state.settings.allow_read, ...granted, ...consents.list("path")];
    },
    async askForHosts(hosts, waiter) {
      const isAllowed = (host: string): boolean => listOwnHosts().includes(host);
      const open = hosts.filter((host) => !isAllowed(host) && !refusedHosts.has(host)).sort();
      if (open.length === 0) return hosts.filter(isAllowed);
      const text = `${authorText(waiter.agent)} wants to reach ${open.join(", ")}. Allow that for this run?`;
      const answer = await askUser(
        journal,
        { ...waiter, key: "run" },
        { kind: "host", topic: open.join(" "), text, options: [ALLOW, ALLOW_ALWAYS, REFUSE] },
      );
      for (const host of open) {
        if (answer === REFUSE) refusedHosts.add(host);
        if (answer === ALLOW_ALWAYS) consents.add(`host ${host}`);
        const isNews = (answer === ALLOW || answer === ALLOW_ALWAYS) && !state.allowedHosts.includes(host);
        if (isNews) journal.record({ type: "host_allowed", host });
      }
      return hosts.filter(isAllowed);
    },
    async askForPath({ path, folder }, waiter) {
      const answer = await askUser(
        journal,
        { ...waiter, key: "run" },
        {
          kind: "path",
          topic: path,
          text: "A command failed on this path, which the sandbox hides. Let commands read it for this run?",
          detail: path,
          options: [ALLOW, ...(folder ? [ALLOW_FOLDER] : []), ALLOW_ALWAYS, REFUSE],
        },
      );
      if (answer === ALLOW_ALWAYS) consents.add(`path ${path}`);
      if (answer === null)
        notice(
          journal,
          `A command failed on ${path}, which the sandbox hides. Nobody was there to allow it: pass --allow-read with that path, or set allow_read.`,
        );
      return answer !== null && answer !== REFUSE;
    },
  };
}
