import { typedPart } from "../../run/protocol/panel-messages";
import type { Fetching, Reading, ReadingHistory, Showing } from "../../tools/context";
import { maskFiles } from "../../workspace/secrets/masked";
import type { Files } from "../../workspace/workspace";
import type { CommandContext, RunContext } from "../context";
import { allowedHosts, askForHost } from "../policy/consent";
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
export function hasHosts({ journal: { state }, config }: CommandContext): boolean {
  const lists = [state.settings.allow_hosts, state.allowedHosts, config.hosts, namedHosts(state.request)];
  return lists.some((hosts) => hosts.length > 0);
}

export function createReadAccess(context: RunContext, given: Files): ReadAccess {
  const { journal, workspace, config, consents, promptContext } = context;
  const files: Files = {
    list: (query) => given.list(query),
    search: (query) => given.search(query),
    read: (path) => promptContext.guidance.readIgnored(path) ?? given.read(path),
  };
  return {
    files: maskFiles(files, workspace.scanSecrets),
    history: workspace.history,
    ...showingOn(journal),
    async mayFetch(url, waiter) {
      const { request, settings, allowedHosts: granted } = journal.state;
      // To name a page is not to open every port of its host.
      const named = namedHosts(request).filter((host) => host.includes(":") || !url.port);
      if (isAmong([...named, ...settings.allow_hosts, ...granted], url)) return true;
      if (isAmong(config.hosts, url)) return isAmong(await allowedHosts(journal, consents, config.hosts, waiter), url);
      return ASKABLE.test(url.host) && askForHost(journal, url.host, waiter);
    },
  };
}
