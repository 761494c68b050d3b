import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  Client,
  type Tool as ListedTool,
  ProtocolError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnsupportedProtocolVersionError,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { version } from "../../../package.json";
import { errorMessage } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { ASSETS } from "../../sandbox/assets";
import { endProcesses, killProcessTree, MARKER_VARIABLE } from "../../sandbox/processes";
import type { Launch } from "./definition";
import { openSavedGrant } from "./oauth";

/** A server that is started when it is needed, and again after it has hung or died. */
export interface Connection {
  list(): Promise<ListedTool[]>;
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult>;
  /** Closes it permanently. Resolves when no process of it is left. */
  close(): Promise<void>;
}

interface Session {
  client: Client;
  connected: Promise<void>;
  /** Adds the end of the server's stderr to an error. */
  explain(error: unknown): Error;
  end(): Promise<void>;
}

const START_MS = 60_000;
const PING_MS = 2_000;
/** How long a server may take to end by itself. */
const GRACE_MS = 500;
const ERROR_CHARACTERS = 500;

/** The library asks its own class for the protocol's version in a second process, which nothing here could end. */
class ProgramTransport extends StdioClientTransport {}

function createTransport(launch: Launch, mark: string): Transport {
  if (launch.type === "stdio") {
    // The library gives a program HOME, PATH and the like, and no other variable than these.
    const env = { ...launch.env, [MARKER_VARIABLE]: mark };
    return new ProgramTransport({ ...launch, env, stderr: "pipe" });
  }
  const options = { requestInit: { headers: launch.headers }, authProvider: openSavedGrant(launch.url, launch.login) };
  if (launch.type === "sse") return new SSEClientTransport(launch.url, options);
  return new StreamableHTTPClientTransport(launch.url, options);
}

/** Only another process can end a server after this one has been killed. On Windows, Node's children die with it. */
function startReaper(pid: number, mark: string): ChildProcess {
  const reaper = spawn(process.execPath, [join(ASSETS, "reaper.js"), String(pid), mark], {
    env: { ELECTRON_RUN_AS_NODE: "1" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // The server works without it.
  reaper.on("error", () => {});
  reaper.stdin.on("error", () => {});
  return reaper;
}

/** `negotiates` asks first for the versions that the server speaks, which some older programs do not survive. */
function startSession(launch: Launch, negotiates: boolean): Session {
  const client = new Client(
    { name: "crewboard", version },
    { versionNegotiation: { mode: negotiates ? "auto" : "legacy" } },
  );
  const mark = `mcp-${randomUUID()}`;
  const transport = createTransport(launch, mark);
  const program = transport instanceof StdioClientTransport ? transport : undefined;
  let stderrTail = "";
  program?.stderr?.on("data", (chunk) => {
    stderrTail = (stderrTail + chunk).slice(-ERROR_CHARACTERS);
  });
  const connected = client.connect(transport, { timeout: START_MS });
  const pid = program?.pid;
  const reaper = pid && process.platform !== "win32" ? startReaper(pid, mark) : undefined;
  client.onclose = () => reaper?.stdin?.write("exited");

  async function disconnect(): Promise<void> {
    if (transport instanceof StreamableHTTPClientTransport) await transport.terminateSession();
    else await client.close();
  }

  return {
    client,
    connected,
    explain(error) {
      const cause = error instanceof Error && error.cause ? `: ${errorMessage(error.cause)}` : "";
      const printed = stderrTail.trim() && ` (it last said: ${stderrTail.trim()})`;
      return new Error(`${errorMessage(error).slice(0, ERROR_CHARACTERS)}${cause}${printed}`);
    },
    async end() {
      // The library ends only its own child, which for `npx` or a script is not the server.
      if (pid && process.platform === "win32") await killProcessTree(pid);
      await Promise.race([disconnect().catch(() => {}), sleep(GRACE_MS, undefined, { ref: false })]);
      if (pid) await endProcesses(pid, mark);
      await client.close();
      reaper?.kill("SIGKILL");
    },
  };
}

/** `idleTimeoutMs` is how long a call may go without an answer or a progress notification. */
export function connect(launch: Launch, idleTimeoutMs: number): Connection {
  let current: Session | undefined;
  let closed = false;
  let negotiates = launch.type === "http";
  const endings: Promise<void>[] = [];

  function drop(session: Session): void {
    if (session !== current) return;
    current = undefined;
    endings.push(session.end());
  }

  async function withClient<Result>(use: (client: Client) => Promise<Result>): Promise<Result> {
    if (closed) throw new Error("the run has ended");
    if (current && !current.client.transport) drop(current);
    current ??= startSession(launch, negotiates);
    const session = current;
    try {
      await session.connected;
      return await use(session.client);
    } catch (error) {
      if (error instanceof UnsupportedProtocolVersionError && !negotiates) {
        negotiates = true;
        drop(session);
        return withClient(use);
      }
      // Other agents share the server, so one slow call is no reason to end it.
      const isResponsive = await session.client.ping({ timeout: PING_MS }).then(
        () => true,
        (pingError: unknown) => pingError instanceof ProtocolError,
      );
      if (!isResponsive) drop(session);
      throw error instanceof ProtocolError ? error : session.explain(error);
    }
  }

  return {
    list: () => withClient(async (client) => (await client.listTools(undefined, { timeout: START_MS })).tools),
    async call(name, input, signal) {
      const limits = {
        timeout: idleTimeoutMs,
        resetTimeoutOnProgress: true,
        maxTotalTimeout: LIMITS.commandSeconds * 1000,
      };
      try {
        return await withClient((client) =>
          client.callTool({ name, arguments: input }, { ...limits, signal, onprogress() {} }),
        );
      } catch (error) {
        if (!(error instanceof ProtocolError)) throw error;
        return { isError: true, content: [{ type: "text", text: error.message }] };
      }
    },
    async close() {
      closed = true;
      if (current) drop(current);
      await Promise.all(endings);
    },
  };
}
