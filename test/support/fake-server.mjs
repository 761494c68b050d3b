// What the fakes of all model APIs share: the loopback server, the record of requests, delays and faults.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const FAKE_KEY = "sk-fake-0123456789abcdef";

const ROLES_WITHOUT_TASK = ["planner", "reviewer", "integrator", "summary"];

/**
 * A reply, in the same form for every API:
 *
 *   text, thinking, calls: [{ name, input }]   what the model says (`json` in place of `input` is sent as it is)
 *   stop                                       the stop reason, in the API's own words
 *   outputTokens                               what to bill
 *   delayMs                                    a wait before the first byte
 *   hold                                       milliseconds, or a promise, to wait for once the reply has begun
 *   cut: "socket" | "error" | "end" | "stall"  break the stream just before its end
 *   error: { status, message }                 what `cut: "error"` says, in the Anthropic fake
 *   status, message, code, headers             answer with an HTTP error instead
 *
 * A request, as `respond` gets it and `requests` keeps it:
 *
 *   agent, role, task, run                     from the X-Crewboard headers; `agent` is the task's id, or else the role
 *   model, tools (names), system, headers, body
 *   prompt, news                               all of its text, and the text since the model last spoke
 *   results: [{ text, failed }]                the tool results among the news
 *   after                                      the reply that this conversation last got, if any
 *   receivedAt, startedAt, finishedAt, usage   `finishedAt` is set only if the client stayed to the end
 *
 * `problems` lists the requests that broke a rule of the API, and whatever `respond` threw.
 */
export async function startFake(api, respond, { port = 0, key = FAKE_KEY, models = [], contextTokens } = {}) {
  const {
    readKey = (headers) => headers.authorization?.match(/^Bearer (.*)/)?.[1],
    modelsPath = "/v1/models",
    listBody = (data) => ({ data, has_more: false }),
    /** The fields of a request that its path gives, or false for a path that the API does not have. */
    readPath = (path) => path === api.path && {},
  } = api;
  const requests = [];
  const problems = [];
  const given = [];
  /** As Ollama's own API tells it. */
  let loaded = [];

  async function handle(incoming, outgoing) {
    const sendJson = (status, value, headers) =>
      outgoing.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const fail = (error) =>
      sendJson(error.status, api.errorBody({ message: "A scripted fault", ...error }), error.headers);
    const { headers } = incoming;
    const path = incoming.url.split("?")[0];
    const source = await readText(incoming);
    const receivedAt = performance.now();
    if (path === "/api/ps") return sendJson(200, { models: loaded });
    if (path === "/api/generate") {
      loaded = [{ name: `${JSON.parse(source).model}:latest`, context_length: contextTokens }];
      return sendJson(200, { done: true });
    }
    if (key && readKey(headers) !== key) return fail({ status: 401, message: "Invalid API key" });
    if (path === modelsPath) return sendJson(200, listBody(models.map(api.modelBody)));
    const named = models.find((id) => path === `${modelsPath}/${id}`);
    if (named) return sendJson(200, api.modelBody(named));
    if (!readPath(path)) return fail({ status: 404, message: "Not found" });

    const body = { ...JSON.parse(source), ...readPath(path) };
    const objection = body.stream ? api.objection(body) : "This fake only streams";
    if (objection) {
      problems.push(objection);
      return fail({ status: 400, message: objection });
    }
    const { lastSerial, ...content } = api.read(body);
    const request = { ...senderOf(headers), ...content, model: body.model, headers, body, after: given[lastSerial] };
    request.receivedAt = receivedAt;
    requests.push(request);

    let reply;
    try {
      reply = await respond(request);
      if (!reply) throw new Error(`There was no reply for ${request.agent}`);
    } catch (error) {
      problems.push(error.message);
      reply = { status: 400, message: error.message };
    }
    if (reply.delayMs) await sleep(reply.delayMs);
    if (reply.status) fail(reply);
    else await stream(outgoing, request, reply, api.events(request, reply, given.push(reply) - 1));
    if (!incoming.socket.destroyed) request.finishedAt = performance.now();
  }

  async function stream(outgoing, request, reply, { opening, content, closing, error }) {
    const frame = (event) =>
      `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
    const send = (events) => outgoing.write(events.map(frame).join(""));
    outgoing.writeHead(200, { "content-type": "text/event-stream" });
    request.startedAt = performance.now();
    send(opening);
    if (reply.hold) await (typeof reply.hold === "number" ? sleep(reply.hold) : reply.hold);
    send(content);
    if (reply.cut === "stall") return;
    if (reply.cut === "socket") return outgoing.socket?.end();
    if (reply.cut !== "end") send(reply.cut === "error" ? [error] : closing);
    outgoing.end();
  }

  const server = createServer((incoming, outgoing) =>
    handle(incoming, outgoing).catch((error) => {
      // A client that is killed while it sends is no fault of the request.
      if (incoming.complete) problems.push(error.stack);
      outgoing.destroy();
    }),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    problems,
    from: (agent) => requests.filter((request) => request.agent === agent),
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

function senderOf(headers) {
  const [run, role, task] = ["run", "role", "task"].map((name) => {
    const value = headers[`x-crewboard-${name}`];
    return value && decodeURIComponent(value);
  });
  return { run, role, task, agent: ROLES_WITHOUT_TASK.includes(role) ? role : (task ?? role) };
}

/** A text in two pieces, as a stream would bring it. */
export function halves(text) {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")].filter(Boolean);
}

export const argumentsOf = (call) => call.json ?? JSON.stringify(call.input ?? {});
export const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);
export const outputTokensOf = (reply) => reply.outputTokens ?? tokensIn([reply.text, reply.thinking, reply.calls]);
