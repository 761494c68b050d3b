import { typedPart } from "../run/panel-messages";
import type { Fetching, Reading, Recalling } from "../tools/context";
import type { Files } from "../workspace/workspace";
import type { Crew } from "./crew";
import { allowedHosts, askForHost } from "./permission";
import type { Site } from "./site";

/** All that an agent can read: its files, the project's history, and the web as far as the user allows. */
export type Reach = Reading & Recalling & Fetching;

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
export function hasHosts({ ledger: { state }, config }: Site): boolean {
  const lists = [state.settings.allow_hosts, state.allowedHosts, config.hosts, namedHosts(state.request)];
  return lists.some((hosts) => hosts.length > 0);
}

export function reachOf({ ledger, workspace, config, consents, background }: Crew, files: Files): Reach {
  return {
    files: {
      list: (query) => files.list(query),
      search: (query) => files.search(query),
      read: (path) => background.guidance.readIgnored(path) ?? files.read(path),
    },
    history: workspace.history,
    async mayFetch(url, waiter) {
      const { request, settings, allowedHosts: granted } = ledger.state;
      // To name a page is not to open every port of its host.
      const named = namedHosts(request).filter((host) => host.includes(":") || !url.port);
      if (isAmong([...named, ...settings.allow_hosts, ...granted], url)) return true;
      if (isAmong(config.hosts, url)) return isAmong(await allowedHosts(ledger, consents, config.hosts, waiter), url);
      return ASKABLE.test(url.host) && askForHost(ledger, url.host, waiter);
    },
  };
}
