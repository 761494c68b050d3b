import * as api from "./api.js";

const $ = (selector, within = document) => within.querySelector(selector);
const editor = $("#editor");
const search = $("#search");
const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** The note that the form is changing, or undefined while it adds a new one. */
let editing;
let latestLoad = 0;

async function showNotes() {
  const load = ++latestLoad;
  const notes = await api.listNotes({ search: search.value });
  // The answer to an earlier keystroke may arrive after that to a later one.
  if (load !== latestLoad) return;
  $("#notes").replaceChildren(...notes.map(noteCard));
  $("#empty").hidden = notes.length > 0;
  $("#empty").textContent = search.value ? "No note matches." : "No notes yet.";
}

function noteCard(note) {
  const card = $("#note").content.firstElementChild.cloneNode(true);
  card.classList.toggle("pinned", note.pinned);
  $(".title", card).textContent = note.title;
  $(".body", card).textContent = note.body;
  $("time", card).dateTime = note.updated_at;
  $("time", card).textContent = dates.format(new Date(note.updated_at));
  $(".pin", card).textContent = note.pinned ? "Unpin" : "Pin";
  $(".pin", card).onclick = () => refresh(() => api.updateNote(note.id, { pinned: !note.pinned }));
  $(".edit", card).onclick = () => edit(note);
  $(".delete", card).onclick = () => refresh(() => api.deleteNote(note.id));
  return card;
}

function edit(note) {
  editing = note;
  editor.elements.title.value = note?.title ?? "";
  editor.elements.body.value = note?.body ?? "";
  $("#save").textContent = note ? "Save" : "Add note";
  $("#cancel").hidden = !note;
  editor.elements.title.focus();
}

async function save() {
  const fields = { title: editor.elements.title.value, body: editor.elements.body.value };
  await (editing ? api.updateNote(editing.id, fields) : api.createNote(fields));
  editor.reset();
}

/** Makes a change, if one is given, and then shows the notes as they are, or the error. */
async function refresh(change) {
  try {
    await change?.();
    await showNotes();
    $("#error").textContent = "";
  } catch (error) {
    $("#error").textContent = error.message;
  }
}

editor.onsubmit = (event) => {
  event.preventDefault();
  return refresh(save);
};
editor.onreset = () => edit(undefined);
search.oninput = () => refresh();

await refresh();
