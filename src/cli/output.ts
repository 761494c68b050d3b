import { styleText } from "node:util";

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export const EXIT = { ok: 0, failed: 1, usage: 2, attention: 3, interrupted: 130 } as const;

/** A stream for people. Text from a model, a file or a command stays text: it cannot move the cursor or set a title. */
export interface Output {
  readonly stream: NodeJS.WriteStream;
  paint(style: Style, text: string): string;
  /** Writes lines that were made with `plain` and `paint`. */
  say(...lines: string[]): void;
}

export function plain(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function oneLine(text: string, width = 100): string {
  const line = plain(text).replace(/\s+/g, " ").trim();
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

export function indented(text: string, by = "  "): string {
  return plain(text)
    .trimEnd()
    .replace(/^(?=.)/gm, by);
}

function outputOn(stream: NodeJS.WriteStream): Output {
  const coloured = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return {
    stream,
    paint: (style, text) => (coloured ? styleText(style, plain(text), { validateStream: false }) : plain(text)),
    say(...lines) {
      if (lines.length > 0) stream.write(`${lines.join("\n")}\n`);
    },
  };
}

export const out = outputOn(process.stdout);
export const err = outputOn(process.stderr);

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}
