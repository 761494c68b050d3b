import type { VNode } from "preact";
import type { Message } from "../../run/state/state";
import { authorText } from "../../run/views/wording";
import { Paged } from "../ui/layout";
import { Markdown } from "../ui/markdown";
import { clockText } from "./entry";

/** Newest first. */
export function Messages({ messages }: { messages: Message[] }): VNode {
  return (
    <div class="stack roomy">
      <Paged items={[...messages.entries()].reverse()}>
        {([index, { from, to, text, at }]) => (
          <blockquote key={index}>
            <p class="quiet small">
              From {authorText(from)} to {to} · {clockText(at)}
            </p>
            <Markdown text={text} />
          </blockquote>
        )}
      </Paged>
    </div>
  );
}
