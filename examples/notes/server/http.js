const MAX_BODY_BYTES = 100_000;

/** Thrown by a route to answer with `status` and `{ error: message }`. */
export class HttpError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function readJson(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new HttpError(413, "The request is too large.");
  try {
    const value = JSON.parse(Buffer.concat(chunks).toString());
    if (value?.constructor === Object) return value;
  } catch {
    // Answered below, like any other body that is no object.
  }
  throw new HttpError(400, "The request's body must be a JSON object.");
}

export function sendJson(response, { status = 200, json }) {
  if (json === undefined) response.writeHead(status).end();
  else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
}

/** Matches a path against a pattern such as `/api/notes/:id`, and gives its parameters. */
export function matchPath(pattern, path) {
  const match = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`).exec(path);
  return match ? { ...match.groups } : undefined;
}
