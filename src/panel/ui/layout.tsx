import "./layout.css";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button";
import { Icon, type Mark } from "./icon";

interface SectionProps {
  title: string;
  /** A count or a verdict, beside the title. */
  remark?: string | number;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, remark, tools, children }: SectionProps): VNode {
  return (
    <section class="section">
      <div class="section-head">
        <h2>{title}</h2>
        <span class="quiet grow">{remark}</span>
        {tools}
      </div>
      {children}
    </section>
  );
}

/** Text beside an icon. With `boxed` it stands out. */
export function Remark({ mark, boxed, children }: { mark: Mark; boxed?: boolean; children: ComponentChildren }): VNode {
  return (
    <div class={boxed ? "remark boxed" : "remark"}>
      <Icon {...mark} />
      <div class="stack grow">{children}</div>
    </div>
  );
}

export function Empty({ icon, children }: { icon: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon icon={icon} />
      <p>{children}</p>
    </div>
  );
}

/** Its content is drawn only while it is open. */
export function Disclosure(props: {
  summary: ComponentChildren;
  open?: boolean;
  children: () => ComponentChildren;
}): VNode {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? props.open ?? false;
  return (
    <div class="disclosure">
      <button type="button" class="line" aria-expanded={open} onClick={() => setToggled(!open)}>
        {props.summary}
        <i class={`twisty quiet codicon codicon-chevron-${open ? "down" : "right"}`} aria-hidden />
      </button>
      {open && <div class="disclosed stack">{props.children()}</div>}
    </div>
  );
}

const PAGE_ITEMS = 50;

/** A list of any length, a page at a time. */
export function Paged<Item>({ items, children }: { items: readonly Item[]; children: (item: Item) => VNode }): VNode {
  const [wanted, setFrom] = useState(0);
  const from = wanted < items.length ? wanted : 0;
  const to = Math.min(from + PAGE_ITEMS, items.length);
  return (
    <>
      {items.slice(from, to).map((item) => children(item))}
      {items.length > PAGE_ITEMS && (
        <div class="pager quiet">
          <Button
            icon="chevron-left"
            label="Previous page"
            disabled={from === 0}
            onClick={() => setFrom(from - PAGE_ITEMS)}
          />
          {from + 1}–{to} of {items.length}
          <Button icon="chevron-right" label="Next page" disabled={to === items.length} onClick={() => setFrom(to)} />
        </div>
      )}
    </>
  );
}

export const dotted = (...parts: (string | false | undefined)[]): string =>
  [...new Set(parts.filter(Boolean))].join(" · ");
