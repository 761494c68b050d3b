import type { ComponentChildren, VNode } from "preact";
import { type FileReference, parseFileReference, splitAtFileReferences } from "../../text/file-reference";
import { send } from "../app/host";

export function FileLink({ to, children }: { to: FileReference; children: ComponentChildren }): VNode {
  const { path, line } = to;
  return (
    <button type="button" class="file-link" title={`Open ${path}`} onClick={() => send({ type: "review", path, line })}>
      {children}
    </button>
  );
}

/** The text, with each `path:line` in it as a link. */
export function linkFiles(text: string): ComponentChildren {
  return splitAtFileReferences(text).map((part, index) => {
    const reference = index % 2 === 1 && parseFileReference(part);
    if (!reference) return part;
    return (
      <FileLink key={index} to={reference}>
        {part}
      </FileLink>
    );
  });
}
