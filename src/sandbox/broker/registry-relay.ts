import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { Agent, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectWithTls, TLSSocket } from "node:tls";
import { callbackify } from "node:util";
import type { MitmCA } from "@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js";
import { secureContextFor } from "@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js";
import {
  ConnectRefusedError,
  connectViaParentProxy,
  proxyAuthHeader,
  stripBrackets,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { toHostAndPort } from "../host/registry-logins";

// The library sends a request whose TLS it has opened straight to its host, where the user's proxy may be the only way.
// So it is given this relay as its proxy. The relay opens the TLS of the guarded registries, and passes all else on.

interface RelayParts {
  proxy: URL;
  ca: MitmCA;
  /** The HTTPS registries to guard. */
  origins: string[];
  createListener(origin: string, agent: Agent): RequestListener;
}

class TunnellingAgent extends Agent {
  constructor(private readonly proxy: URL) {
    super({ keepAlive: true });
  }

  override createConnection(options: RequestOptions, done?: (error: Error | null, stream: Duplex) => void): undefined {
    if (done) callbackify(() => this.connect(options))(done);
    return undefined;
  }

  private async connect({ host, port, servername }: RequestOptions): Promise<Duplex> {
    const socket = await connectViaParentProxy(this.proxy, host ?? "", Number(port));
    return connectWithTls({ socket, host: host ?? "", servername });
  }
}

async function passOn(client: Duplex, proxy: URL, hostname: string, port: number): Promise<void> {
  try {
    const onward = await connectViaParentProxy(proxy, hostname, port);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, onward, client, () => {});
  } catch (error) {
    client.end(`${error instanceof ConnectRefusedError ? error.statusLine : "HTTP/1.1 502 Bad Gateway"}\r\n\r\n`);
  }
}

/** Gives its address, with the password that keeps the machine's other users out. */
export async function startRegistryRelay({ proxy, ca, origins, createListener }: RelayParts): Promise<string> {
  const agent = new TunnellingAgent(proxy);
  const registries = new Map(
    origins.map((origin) => [toHostAndPort(new URL(origin)), createServer(createListener(origin, agent))]),
  );
  const address = new URL(`http://crewboard:${randomBytes(16).toString("hex")}@127.0.0.1`);
  const relay = createServer((_, response) => response.writeHead(405).end());
  relay.on("connect", ({ url = "", headers }, client: Duplex) => {
    client.on("error", () => client.destroy());
    const [, name, port] = /^(.+):(\d+)$/.exec(url) ?? [];
    const registry = registries.get(url);
    if (!name || headers["proxy-authorization"] !== proxyAuthHeader(address))
      client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    else if (!registry) void passOn(client, proxy, stripBrackets(name), Number(port));
    else {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      const secureContext = secureContextFor(ca, stripBrackets(name));
      registry.emit("connection", new TLSSocket(client, { isServer: true, secureContext }));
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  address.port = String((relay.address() as AddressInfo).port);
  return address.href;
}
