import { findProxy, listProxyVariables, readProxySettings } from "./proxy";

/**
 * Makes this process's `fetch` obey the proxy variables, which Node's own ignores. Never call it in an editor, whose
 * `fetch` has the editor's proxy and certificates.
 */
export async function fetchThroughProxy(env: NodeJS.ProcessEnv): Promise<void> {
  if (listProxyVariables(env).length === 0) return;
  const { default: undici } = await import("undici");
  undici.install();
  undici.setGlobalDispatcher(
    new undici.Agent({
      factory(origin, options) {
        // Read here, so that a proxy which cannot be used fails only what needs the network.
        const proxy = findProxy(new URL(origin), readProxySettings(env));
        // Many proxies open tunnels only to the port of HTTPS.
        return proxy
          ? new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false })
          : new undici.Pool(origin, options);
      },
    }),
  );
}
