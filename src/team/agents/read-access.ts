import { posix } from "node:path";
import { Refusal } from "../../run/errors";
import { typedPart } from "../../run/protocol/panel-messages";
import { USER } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import type { Fetching, Reading, ReadingHistory, Showing } from "../../tools/context";
import { maskFiles } from "../../workspace/secrets/masked";
import { ignoredFile } from "../../workspace/source/live";
import type { Files } from "../../workspace/workspace";
import type { CommandContext, RunContext } from "../context";
import { showingOn } from "./screenshots";

/** What an agent can read (its files, the project's history, the web as far as the user allows) and show. */
export type ReadAccess = Reading & ReadingHistory & Fetching & Showing;

/** A bare `setup.py` or `README.md` is a host's name too, so only an address counts. */
const ADDRESS = /\b(?:https?:\/\/|(?<![\w./@-])(?=www\.))([\w-]+(?:\.[\w-]+)*(?::\d+)?)(?![\w:.-]*@)/gi;
/** A host that the user allows is opened to commands too, and the sandbox takes no other form. */
const ASKABLE = /^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?$/;

/** What the user typed counts, and not the files that they attached. */
function namedHosts(request: string): string[] {
  return [...typedPart(request).matchAll(ADDRESS)].map(([, host = ""]) => host.toLowerCase());
}

/** As in the sandbox: `example.com` on any port, `*.example.com`, or `localhost:5432`. */
function isAmong(hosts: readonly string[], url: URL): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const forms = [url.hostname, `${url.hostname}:${port}`];
  return hosts
    .map((host) => host.toLowerCase())
    .some((host) => forms.some((form) => (host.startsWith("*.") ? form.endsWith(host.slice(1)) : form === host)));
}

/** Whether the run has any host that is named or allowed. */
export function hasHosts({ journal: { state }, config, access }: CommandContext): boolean {
  const lists = [access.listOwnHosts(), config.hosts, namedHosts(state.request)];
  return lists.some((hosts) => hosts.length > 0);
}

function isNamedByUser({ request, after, messages }: RunState, path: string): boolean {
  const requests = [request, after?.request ?? "", ...(after?.requests ?? [])].map(typedPart);
  const notes = messages.filter(({ from }) => from === USER).map(({ text }) => text);
  const words = [...requests, ...notes].join(" ").split(/[\s"'`@(),;:!?]+/);
  return words.some((word) => posix.normalize(word.replace(/\.$/, "")) === posix.normalize(path));
}

/** No snapshot holds an ignored file. One that the user names is read from their folder, and any other is explained. */
async function readOrIgnored({ journal, workspace }: RunContext, files: Files, path: string): Promise<Uint8Array> {
  try {
    return await files.read(path);
  } catch (error) {
    const bytes = error instanceof Refusal && (await workspace.readIgnored(path));
    if (!bytes) throw error;
    if (!isNamedByUser(journal.state, path)) throw ignoredFile(path);
    return bytes;
  }
}

export function createReadAccess(context: RunContext, given: Files): ReadAccess {
  const { journal, workspace, config, access, promptContext } = context;
  const files: Files = {
    list: (query) => given.list(query),
    search: (query) => given.search(query),
    read: (path) => promptContext.guidance.readIgnored(path) ?? readOrIgnored(context, given, path),
  };
  return {
    files: maskFiles(files, workspace.scanSecrets),
    history: workspace.history,
    ...showingOn(journal),
    async mayFetch(url, waiter) {
      // To name a page is not to open every port of its host.
      const named = namedHosts(journal.state.request).filter((host) => host.includes(":") || !url.port);
      if (isAmong([...named, ...access.listOwnHosts()], url)) return true;
      if (isAmong(config.hosts, url)) return isAmong(await access.admitHosts(waiter), url);
      return ASKABLE.test(url.host) && (await access.askForHosts([url.host], waiter)).length > 0;
    },
  };
}
