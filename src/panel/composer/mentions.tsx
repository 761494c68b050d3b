import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { counted } from "../../run/views/wording";
import { send } from "../app/host";
import { store } from "../app/store";
import { Icon } from "../ui/icon";

interface Option {
  icon: string;
  name: string;
  detail: string;
  mention: string;
}

function listOptions(query: string): Option[] {
  const problems = {
    icon: "warning",
    name: "problems",
    detail: counted(store.editor.problems, "problem"),
    mention: "@problems",
  };
  // Until the host has answered, the last answer is narrowed down.
  const paths = store.files?.paths.filter((path) => path.toLowerCase().includes(query.toLowerCase())) ?? [];
  const files = paths.map((path) => {
    const cut = path.lastIndexOf("/");
    const mention = /\s/.test(path) ? `@"${path}"` : `@${path}`;
    return { icon: "file", name: path.slice(cut + 1), detail: path.slice(0, Math.max(cut, 0)), mention };
  });
  return problems.name.startsWith(query) ? [problems, ...files] : files;
}

export interface Mentions {
  list: VNode | false;
  /** The id of the highlighted option, while the list shows. */
  active?: string;
  /** Gives whether the key was meant for the list. */
  onKey(event: KeyboardEvent): boolean;
}

/** Completes the `@` word that ends `before`, the text up to the caret. `replace` is given its length. */
export function useMentions(before: string, replace: (length: number, text: string) => void): Mentions {
  const query = /(?<![^\s(])@(\S*)$/.exec(before.slice(-300))?.[1];
  const [index, setIndex] = useState(0);
  const [dismissed, setDismissed] = useState(false);
  useEffect(() => {
    setIndex(0);
    setDismissed(false);
    if (query !== undefined) void send({ type: "find_files", query });
  }, [query]);

  const options = query === undefined || dismissed ? [] : listOptions(query);
  const current = options[index] ?? options[0];
  const take = ({ mention }: Option): void => replace((query?.length ?? 0) + 1, `${mention} `);
  const toOptionId = (option: Option): string => `mention-${options.indexOf(option)}`;

  const active = current && toOptionId(current);
  useEffect(() => {
    if (active) document.getElementById(active)?.scrollIntoView({ block: "nearest" });
  }, [active]);

  function onKey({ key, shiftKey, isComposing }: KeyboardEvent): boolean {
    if (!current || shiftKey || isComposing) return false;
    if (key === "ArrowDown") setIndex((index + 1) % options.length);
    else if (key === "ArrowUp") setIndex((index + options.length - 1) % options.length);
    else if (key === "Enter" || key === "Tab") take(current);
    else if (key === "Escape") setDismissed(true);
    else return false;
    return true;
  }

  const list = current !== undefined && (
    <div id="mentions" class="mentions" role="listbox" aria-label="Files and problems">
      {options.map((option) => (
        <div
          key={option.mention}
          id={toOptionId(option)}
          class="line"
          role="option"
          tabIndex={-1}
          aria-selected={option === current}
          onMouseDown={(event) => {
            event.preventDefault();
            take(option);
          }}
        >
          <Icon icon={option.icon} />
          <span class="clipped">{option.name}</span>
          <span class="clipped grow mention-detail">{option.detail}</span>
        </div>
      ))}
    </div>
  );
  return { list, active, onKey };
}
