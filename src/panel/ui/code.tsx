import "./code.css";
import type { ComponentChildren, VNode } from "preact";
import type { Image } from "../../run/schema/conversation";

const DIFF_LINES = 600;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour codes.
const COLOURS = /\u001b\[[\d;?]*[a-z]/gi;

function Block({ kind, children }: { kind: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <pre class={`code ${kind}`} tabIndex={0}>
      {children}
    </pre>
  );
}

export function Code({ text }: { text: string }): VNode {
  return <Block kind="">{text.trimEnd()}</Block>;
}

/** What a command printed. It opens at its end, where the verdict is. */
export function Output({ text }: { text: string }): VNode {
  return (
    <Block kind="output">
      <span>{text.replace(COLOURS, "").trim() || "No output."}</span>
    </Block>
  );
}

/** Lines that each start with `+`, `-` or something else. */
export function Diff({ lines }: { lines: string[] }): VNode {
  const classifyLine = (line: string): string => ({ "+": "added", "-": "removed" })[line.charAt(0)] ?? "";
  return (
    <Block kind="diff">
      {lines.slice(0, DIFF_LINES).map((line, index) => (
        <span key={index} class={classifyLine(line)}>
          {line || " "}
        </span>
      ))}
      {lines.length > DIFF_LINES && <span>… {lines.length - DIFF_LINES} more lines</span>}
    </Block>
  );
}

export function Picture({ image, alt }: { image: Image; alt: string }): VNode {
  return <img class="picture" src={`data:${image.media_type};base64,${image.data}`} alt={alt} />;
}
