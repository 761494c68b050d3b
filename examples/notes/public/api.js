async function call(method, path, fields) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: fields && { "content-type": "application/json" },
    body: fields && JSON.stringify(fields),
  });
  if (response.status === 204) return undefined;
  const json = await response.json();
  if (!response.ok) throw new Error(json.error);
  return json;
}

export const listNotes = ({ search }) => call("GET", `/notes?${new URLSearchParams({ q: search })}`);
export const createNote = (fields) => call("POST", "/notes", fields);
export const updateNote = (id, fields) => call("PATCH", `/notes/${id}`, fields);
export const deleteNote = (id) => call("DELETE", `/notes/${id}`);
