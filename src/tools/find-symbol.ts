import * as z from "zod";
import { defineTool } from "../agent/tool";
import type { Place } from "../language/analyzer";
import { Refusal } from "../run/errors";
import { decode } from "../text/encoding";
import type { Files } from "../workspace/workspace";
import type { Navigating, Reading } from "./context";

const MOST_USES = 60;
const LINE_CHARACTERS = 200;
const COMMENT_LINE = /^\s*(\/\/|\/?\*|#)/;

/** Takes the nearest line that has the name, since a model's line numbers are often a little off. */
function locateName(text: string, name: string, near: number): { line: number; column: number } | undefined {
  const word = new RegExp(`(?<![\\p{L}\\p{N}_$])${name.replaceAll("$", "\\$")}(?![\\p{L}\\p{N}_$])`, "u");
  const found = text.split("\n").flatMap((content, index) => {
    const column = COMMENT_LINE.test(content) ? -1 : content.search(word);
    return column < 0 ? [] : { line: index + 1, column };
  });
  return found.sort((a, b) => Math.abs(a.line - near) - Math.abs(b.line - near))[0];
}

/** A file that the agent may not read is only named. */
async function readLines(files: Files, path: string): Promise<string[]> {
  try {
    return decode(await files.read(path))?.split("\n") ?? [];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

async function quotePlaces(files: Files, places: readonly Place[]): Promise<string[]> {
  const quoted = new Set<string>();
  for (const path of new Set(places.map((place) => place.path))) {
    const lines = await readLines(files, path);
    for (const { line } of places.filter((place) => place.path === path))
      quoted.add(`${path}:${line}: ${lines[line - 1]?.trim().slice(0, LINE_CHARACTERS) ?? ""}`);
  }
  return [...quoted];
}

export const findSymbol = defineTool({
  name: "find_symbol",
  description:
    "Find where a symbol is defined and used. Give a file that has its name, and the line if it is ambiguous there.",
  input: z.object({
    path: z.string(),
    name: z.string().regex(/[\p{L}\p{N}_$]/u, "expected an identifier"),
    line: z.number().int().default(1),
  }),
  label: ({ name }) => `Looking up ${name}`,
  async run({ path, name, line }, context: Reading & Navigating, { signal }) {
    // Of `shop.total()`, the last name is meant.
    const identifier = name.match(/[\p{L}\p{N}_$]+/gu)?.at(-1) ?? name;
    function locate(text: string): { line: number; column: number } {
      const found = locateName(text, identifier, line);
      if (!found)
        throw new Refusal(`The code of ${path} does not have ${identifier}. Use search to find a file that does.`);
      return found;
    }
    const found = await context.findSymbol(path, locate, signal);
    const isDefinition = (use: Place): boolean =>
      found.definitions.some((place) => place.path === use.path && place.line === use.line);
    const uses = found.uses.filter((use) => !isDefinition(use));
    if (found.definitions.length + uses.length === 0)
      return `The language server knows no symbol ${identifier} there. Give another line, or use search.`;
    return [
      "Defined at:",
      ...(await quotePlaces(context.files, found.definitions)),
      uses.length > 0 ? "Used at:" : "No uses.",
      ...(await quotePlaces(context.files, uses.slice(0, MOST_USES))),
      ...(uses.length > MOST_USES ? [`[And ${uses.length - MOST_USES} more.]`] : []),
    ].join("\n");
  },
});
