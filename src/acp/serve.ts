import { randomUUID } from "node:crypto";
import { Readable, Writable } from "node:stream";
import {
  type AgentContext,
  agent,
  type ClientCapabilities,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type SessionInfo,
} from "@agentclientprotocol/sdk";
import { version } from "../../package.json";
import { openProject, type Project, type Run, type RunSummary } from "../engine/index";
import { errorMessage } from "../run/errors";
import { typedPart } from "../run/protocol/panel-messages";
import { Editor } from "./editor";
import { COMMANDS, Session, type SettingsSource } from "./session";

const INTERNAL_ERROR = -32603;
const GREETING: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: "crewboard", title: "Crewboard", version },
  agentCapabilities: { loadSession: true, promptCapabilities: { image: true }, sessionCapabilities: { list: {} } },
};

/** A conversation that was begun elsewhere has no session of its own, and goes by its id. */
function getSessionId({ session, conversation }: RunSummary): string {
  return session ?? conversation;
}

async function listSessions(cwd: string): Promise<SessionInfo[]> {
  const project = await openProject({ folder: cwd });
  const sessions = new Map<string, SessionInfo>();
  for (const run of await project.list()) {
    const sessionId = getSessionId(run);
    const updatedAt = sessions.get(sessionId)?.updatedAt ?? new Date(run.startedAt).toISOString();
    sessions.set(sessionId, { sessionId, cwd, title: typedPart(run.request), updatedAt });
  }
  return [...sessions.values()];
}

/** Editors show an error's message, which the SDK replaces with "Internal error" unless it is of this class. */
function withMessage<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => {
    throw error instanceof RequestError ? error : new RequestError(INTERNAL_ERROR, errorMessage(error));
  });
}

/** Speaks the Agent Client Protocol on stdin and stdout, until the editor goes or the signal aborts. */
export async function serveAcp(getSettings: SettingsSource, signal: AbortSignal): Promise<void> {
  const sessions = new Map<string, Session>();
  let capabilities: ClientCapabilities = {};

  function addSession(client: AgentContext, id: string, project: Project, run?: Run): Session {
    const editor = new Editor(client, capabilities, id);
    const session = new Session(editor, project, getSettings, run);
    sessions.set(id, session);
    // The editor knows the session only once it has the answer to its request.
    setImmediate(() => editor.update({ sessionUpdate: "available_commands_update", availableCommands: COMMANDS }));
    return session;
  }

  async function loadSession(client: AgentContext, id: string, folder: string): Promise<Record<string, never>> {
    const project = await openProject({ folder });
    const latest = (await project.list()).find((run) => getSessionId(run) === id);
    if (!latest && !sessions.has(id)) throw RequestError.sessionNotFound(id);
    await sessions.get(id)?.cancel();
    await addSession(client, id, project, latest && (await project.open(latest.id))).replay();
    return {};
  }

  const connection = agent({ name: "crewboard" })
    .onRequest("initialize", ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return GREETING;
    })
    .onRequest("session/new", async ({ params, client }) => {
      const sessionId = randomUUID();
      addSession(client, sessionId, await withMessage(openProject({ folder: params.cwd })));
      return { sessionId };
    })
    .onRequest("session/load", ({ params, client }) => withMessage(loadSession(client, params.sessionId, params.cwd)))
    .onRequest("session/list", async ({ params }) => ({
      sessions: await withMessage(listSessions(params.cwd ?? process.cwd())),
    }))
    .onRequest("session/prompt", async ({ params }) => {
      const session = sessions.get(params.sessionId);
      if (!session) throw RequestError.sessionNotFound(params.sessionId);
      return { stopReason: await withMessage(session.prompt(params.prompt)) };
    })
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

  signal.addEventListener("abort", () => connection.close());
  await connection.closed;
  await Promise.all([...sessions.values()].map((session) => session.cancel()));
}
