import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { errorMessage, UserError } from "../run/errors";

/** How a client or a worker reaches its pool. Nothing here comes from a project. */
export interface PoolOptions {
  address: string;
  isLoopback: boolean;
  namespace: string;
  queue: string;
  tls: TlsOptions | false;
  apiKey?: string;
  /** The secret from which the key for payloads is derived. */
  sharedKey?: string;
  /** A folder that clients and workers all reach, for large payloads. */
  storage?: string;
}

interface TlsOptions {
  serverRootCACertificate?: Buffer;
  serverNameOverride?: string;
  clientCertPair?: { crt: Buffer; key: Buffer };
}

const DEFAULT_QUEUE = "crewboard";
const SHORTEST_KEY = 32;
const ADDRESS = /^(\[[0-9a-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?$/i;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/i;

function readNamedFile(env: NodeJS.ProcessEnv, variable: string): Buffer | undefined {
  const path = env[variable];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (cause) {
    throw new UserError(`${variable} names a file that cannot be read: ${errorMessage(cause)}.`, { cause });
  }
}

/** The variables are those of Temporal's own command line. Any of them turns TLS on, as an API key does. */
function readTls(env: NodeJS.ProcessEnv): TlsOptions | false {
  if (/^(false|0)$/i.test(env.TEMPORAL_TLS ?? "")) return false;
  const crt = readNamedFile(env, "TEMPORAL_TLS_CLIENT_CERT_PATH");
  const key = readNamedFile(env, "TEMPORAL_TLS_CLIENT_KEY_PATH");
  if (!crt !== !key)
    throw new UserError("Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.");
  const tls: TlsOptions = {
    serverRootCACertificate: readNamedFile(env, "TEMPORAL_TLS_SERVER_CA_CERT_PATH"),
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME || undefined,
    clientCertPair: crt && key && { crt, key },
  };
  return [env.TEMPORAL_TLS, env.TEMPORAL_API_KEY, ...Object.values(tls)].some(Boolean) && tls;
}

export function readPoolOptions(address: string, queue: string | undefined, env: NodeJS.ProcessEnv): PoolOptions {
  const [, host, port = "7233"] = ADDRESS.exec(address) ?? [];
  if (!host || Number(port) > 65_535)
    throw new UserError(
      `"${address}" is no address of a Temporal server. Give a host and a port, as in 127.0.0.1:7233.`,
    );
  if (queue !== undefined && !/^[\w.-]{1,100}$/.test(queue))
    throw new UserError(`"${queue}" cannot name a queue. Use up to 100 letters, digits, dots, dashes and underscores.`);
  const isLoopback = LOOPBACK.test(host);
  const sharedKey = env.CREWBOARD_TEMPORAL_KEY || undefined;
  const makeKey = "Make one with `openssl rand -hex 32`, and give clients and workers the same.";
  if (!sharedKey && !isLoopback)
    throw new UserError(
      `${host} is not on loopback, so source and output must be encrypted with a key in CREWBOARD_TEMPORAL_KEY. ${makeKey}`,
    );
  if (sharedKey && sharedKey.length < SHORTEST_KEY)
    throw new UserError(`CREWBOARD_TEMPORAL_KEY needs at least ${SHORTEST_KEY} characters. ${makeKey}`);
  return {
    address: `${host}:${port}`,
    isLoopback,
    namespace: env.TEMPORAL_NAMESPACE || "default",
    queue: queue ?? DEFAULT_QUEUE,
    tls: readTls(env),
    apiKey: env.TEMPORAL_API_KEY || undefined,
    sharedKey,
    storage: env.CREWBOARD_TEMPORAL_STORAGE ? resolve(env.CREWBOARD_TEMPORAL_STORAGE) : undefined,
  };
}
