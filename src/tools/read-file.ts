import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import { decode } from "../text/encoding";
import type { Reading } from "./context";

const ROOM = LIMITS.resultCharacters - 500;
const DEFAULT_LINES = 2_000;

/** Numbered lines from `first`, as many as fit, and how to get the rest. */
function formatLines(lines: string[], first: number, limit: number, column: number): string {
  const shown: string[] = [];
  let room = ROOM;
  for (const [index, whole] of lines.slice(first - 1, first - 1 + limit).entries()) {
    const line = `${first + index}\t${index === 0 ? whole.slice(column) : whole}`;
    if (line.length >= room && index > 0) break;
    if (line.length >= room) {
      const next = column + room - `${first}\t`.length;
      return `${line.slice(0, room)}\n[Line ${first} has ${whole.length} characters. For more, read with offset ${first} and column ${next}, or search.]`;
    }
    shown.push(line);
    room -= line.length + 1;
  }
  const next = first + shown.length;
  if (next <= lines.length) shown.push(`[The file has ${lines.length} lines. For more, read with offset ${next}.]`);
  return shown.join("\n");
}

export const readFile = defineTool({
  name: "read_file",
  description: "Read a text file. Each line is shown after its number and a tab, which are not part of the file.",
  input: z.object({
    path: z.string(),
    offset: z.number().int().nonnegative().optional().describe("First line, from 1"),
    limit: z.number().int().positive().default(DEFAULT_LINES),
    column: z.number().int().nonnegative().default(0),
  }),
  label: ({ path }) => `Reading ${path}`,
  async run({ path, offset, limit, column }, { files }: Reading) {
    const bytes = await files.read(path);
    const text = decode(bytes);
    if (text === undefined)
      throw new Refusal(`${path} is a binary file of ${bytes.length} bytes. Only text can be read.`);
    if (text === "") return "[The file is empty.]";
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const first = offset || 1;
    if (first > lines.length) throw new Refusal(`${path} has only ${lines.length} lines. Use a smaller offset.`);
    return formatLines(lines, first, limit, column);
  },
});
