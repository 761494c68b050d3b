import { existsSync, readFileSync } from "node:fs";
import { writeWhole } from "../disk/whole-file";
import { decode } from "../text/encoding";

// A project's lasting notes are a Markdown file that the user may edit. Each line with text is a note.

const HEADING = "# Notes that Crewboard's agents have kept about this project\n\n";
const PROMPT_CHARACTERS = 4_000;

const readMemory = (file: string): string => (existsSync(file) ? (decode(readFileSync(file)) ?? "") : HEADING);
const parseNote = (line: string): string => (/^#+ /.test(line) ? "" : line.trim().replace(/^[-*](\s+|$)/, ""));

export function readNotes(file: string): string[] {
  return readMemory(file).split("\n").map(parseNote).filter(Boolean);
}

/** The newest notes that fit in a prompt, oldest first. */
export function notesForPrompt(file: string): string[] {
  const fitting: string[] = [];
  let room = PROMPT_CHARACTERS;
  for (const note of readNotes(file).reverse()) {
    if (note.length > room) continue;
    room -= note.length;
    fitting.unshift(note);
  }
  return fitting;
}

export async function addNotes(file: string, notes: readonly string[]): Promise<void> {
  const known = new Set(readNotes(file));
  const fresh = [...new Set(notes.map((note) => note.replace(/\s+/g, " ").trim()))].filter((note) => !known.has(note));
  if (fresh.length === 0) return;
  const text = readMemory(file).replace(/[^\n]$/, "$&\n") + fresh.map((note) => `- ${note}\n`).join("");
  await writeWhole(file, Buffer.from(text));
}

export async function removeNotes(file: string, notes: readonly string[]): Promise<void> {
  const kept = readMemory(file)
    .split("\n")
    .filter((line) => !notes.includes(parseNote(line)));
  await writeWhole(file, Buffer.from(kept.join("\n")));
}
