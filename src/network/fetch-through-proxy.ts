import { findProxy, readProxySettings } from "./proxy";

/**
 * Makes this process's `fetch` obey the proxy variables, which Node's own ignores. Never call it in an editor, whose
 * `fetch` has the editor's proxy and certificates.
 */
export async function fetchThroughProxy(env: NodeJS.ProcessEnv): Promise<void> {
  const settings = readProxySettings(env);
  if (!settings.https) return;
  const { default: undici } = await import("undici");
  undici.install();
  undici.setGlobalDispatcher(
    new undici.Agent({
      factory(origin, options) {
        const proxy = findProxy(new URL(origin), settings);
        // Many proxies open tunnels only to the port of HTTPS.
        return proxy
          ? new undici.ProxyAgent({ uri: proxy.href, proxyTunnel: false })
          : new undici.Pool(origin, options);
      },
    }),
  );
}
