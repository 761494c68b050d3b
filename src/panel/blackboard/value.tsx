import type { VNode } from "preact";
import { Code } from "../ui/code";
import { Markdown } from "../ui/markdown";

function looksLikeCode(text: string): boolean {
  if (text.includes("```")) return false;
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.filter((line) => /[;{}[\](]\s*$|^(\t| {2})\s*[^\s*-]/.test(line)).length * 3 > lines.length;
}

/** An entry's text, as code if it is a source file or reads like one, else as Markdown. */
export function Value({ text, path }: { text: string; path?: string }): VNode {
  const code = path ? !path.endsWith(".md") : looksLikeCode(text);
  return code ? <Code text={text} /> : <Markdown text={text} />;
}
