import "./split.css";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button";
import { Icon, type Mark } from "./icon";

interface SplitProps {
  list: ComponentChildren;
  /** The key of the row that is open. */
  open: string | undefined;
  children: ComponentChildren;
}

/** A list and the detail of one row: side by side where there is room, else one at a time. */
export function Split({ list, open, children }: SplitProps): VNode {
  const root = useRef<HTMLDivElement>(null);
  const before = useRef(open);
  useLayoutEffect(() => {
    const last = before.current;
    before.current = open;
    const focused = document.activeElement;
    if (last === open || (focused !== document.body && focused?.checkVisibility())) return;
    // What had the focus is gone, so it goes to what took its place.
    const target = open === undefined ? `[data-row="${CSS.escape(last ?? "")}"]` : ".detail-head button";
    root.current?.querySelector<HTMLElement>(target)?.focus();
  }, [open]);
  return (
    <div ref={root} class={open === undefined ? "split" : "split opened"}>
      <div class="split-list">{list}</div>
      <div class="split-detail">{children}</div>
    </div>
  );
}

export function DetailHead({
  title,
  onBack,
  children,
}: {
  title: string;
  onBack(): void;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="detail-head">
      <Button icon="arrow-left" label="Back to the list" onClick={onBack} />
      <h2 class="grow" title={title}>
        {title}
      </h2>
      {children}
    </div>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  rows[rows.indexOf(event.currentTarget as HTMLElement) + step]?.focus();
}

interface RowProps {
  id: string;
  mark: Mark;
  title: string;
  aside?: ComponentChildren;
  /** The second line. */
  detail: string;
  detailAside?: string;
  current?: boolean;
  onOpen(): unknown;
}

export function Row({ id, mark, title, aside, detail, detailAside, current, onOpen }: RowProps): VNode {
  return (
    <button type="button" class="row" data-row={id} aria-current={current} onClick={onOpen} onKeyDown={moveFocus}>
      <Icon {...mark} />
      <span class="row-line">
        <span class="clipped grow" title={title}>
          {title}
        </span>
        <span class="figure">{aside}</span>
      </span>
      <span class="row-line">
        <span class="clipped grow quiet small" title={detail}>
          {detail}
        </span>
        <span class="figure">{detailAside}</span>
      </span>
    </button>
  );
}
