import * as z from "zod";
import { defineTool, type Output } from "../agent/tool";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import { Image } from "../run/schema/conversation";
import { decode } from "../text/encoding";
import { renderNotebook } from "../text/notebook";
import type { Reading } from "./context";

const ROOM = LIMITS.resultCharacters - 500;
const DEFAULT_LINES = 2_000;
const LONGEST_SIDE = 8_000;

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

async function measurePicture(
  bytes: Uint8Array,
): Promise<{ type?: string; width: number; height: number } | undefined> {
  const { imageSize } = await import("image-size");
  try {
    return imageSize(bytes);
  } catch {
    return undefined;
  }
}

/** A picture that a service refuses would stay in the conversation, and fail every later request. */
async function showPicture(path: string, bytes: Uint8Array): Promise<Output> {
  const picture = await measurePicture(bytes);
  const media_type = Image.shape.media_type.safeParse(`image/${picture?.type?.replace("jpg", "jpeg")}`).data;
  if (!picture || !media_type)
    throw new Refusal(
      `${path} is a binary file of ${bytes.length} bytes. Only text, and PNG, JPEG, GIF and WebP pictures, can be read.`,
    );
  const { width, height } = picture;
  if (bytes.length > LIMITS.imageBytes || Math.max(width, height) > LONGEST_SIDE)
    throw new Refusal(
      `${path} is too large to show, at ${width}×${height} and ${bytes.length} bytes. Scale a copy down to ${LONGEST_SIDE} pixels.`,
    );
  return {
    text: `${path}, ${width}×${height}.`,
    images: [{ media_type, data: Buffer.from(bytes).toString("base64") }],
  };
}

export const readFile = defineTool({
  name: "read_file",
  description: "Read a text file, a notebook or a picture. The number and tab before each line are not in the file.",
  input: z.object({
    path: z.string(),
    offset: z.number().int().nonnegative().optional().describe("First line, from 1"),
    limit: z.number().int().positive().default(DEFAULT_LINES),
    column: z.number().int().nonnegative().default(0),
  }),
  readsOnly: true,
  label: ({ path }) => `Reading ${path}`,
  async run({ path, offset, limit, column }, { files }: Reading) {
    const bytes = await files.read(path);
    const decoded = decode(bytes);
    if (decoded === undefined) return showPicture(path, bytes);
    const text = (/\.ipynb$/i.test(path) && renderNotebook(decoded)) || decoded;
    if (text === "") return "[The file is empty.]";
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const first = offset || 1;
    if (first > lines.length) throw new Refusal(`${path} has only ${lines.length} lines. Use a smaller offset.`);
    return formatLines(lines, first, limit, column);
  },
});
