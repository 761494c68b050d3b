import type { VNode } from "preact";
import type { RunState } from "../../run/state/state";
import { pickedView } from "./navigation";
import { VIEWS, type View } from "./views";

export function Tabs({ state, current }: { state: RunState; current: View }): VNode {
  function onKeyDown(event: KeyboardEvent): void {
    const at = VIEWS.indexOf(current);
    const index = { ArrowLeft: at - 1, ArrowRight: (at + 1) % VIEWS.length, Home: 0, End: -1 }[event.key];
    const next = index !== undefined && VIEWS.at(index);
    if (!next) return;
    event.preventDefault();
    pickedView.set(next.id);
    document.getElementById(`tab-${next.id}`)?.focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label="Views of the run" onKeyDown={onKeyDown}>
      {VIEWS.map((view) => (
        <button
          key={view.id}
          id={`tab-${view.id}`}
          type="button"
          role="tab"
          aria-selected={view === current}
          aria-controls="view"
          tabIndex={view === current ? 0 : -1}
          onClick={() => pickedView.set(view.id)}
        >
          {view.title}
          {view.flagged?.(state) && <span class="dot" role="img" aria-label="needs attention" />}
        </button>
      ))}
    </div>
  );
}
