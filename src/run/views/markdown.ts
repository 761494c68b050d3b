// Markdown in which what a user, a model or a program wrote stays text.

const CODE_SPAN = /(`[^`]+`)/;

/** One line in which nothing but a code span is markup: no tag, link, image, heading or mention. */
export function prose(text: string): string {
  const parts = text.trim().replace(/\s+/g, " ").split(CODE_SPAN);
  const escaped = parts.map((part, index) =>
    index % 2 ? part : part.replace(/[\\`*_[\]<>&~#]/g, "\\$&").replace(/(?<!\w)@[\w./-]*\w/g, "`$&` "),
  );
  return escaped.join("").replace(/` (?=[ .,;:]|$)/g, "`");
}

export function code(text: string): string {
  const line = text.replace(/\s*[\r\n]\s*/g, " ");
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const mark = "`".repeat(longest + 1);
  return longest > 0 ? `${mark} ${line} ${mark}` : `${mark}${line}${mark}`;
}

export const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [head, head.map(() => "---"), ...rows].map(line).join("\n") : "";
}

export const paragraphs = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

export const section = (title: string, body: string): string => body && `## ${title}\n\n${body}`;
