import { useLayoutEffect, useState } from "preact/hooks";

// The store changes in place, as `fold` does, and the whole page is drawn again from it. That stays cheap because
// the page is bounded, and what is slow to draw is memoised.

let draw: ((stamp: object) => void) | undefined;

export function redraw(): void {
  draw?.({});
}

let awaited = false;

/** For deltas, of which several batches may be waiting. */
export function redrawNextFrame(): void {
  if (awaited) return;
  awaited = true;
  requestAnimationFrame(() => {
    awaited = false;
    redraw();
  });
}

export function useRedraw(): void {
  const [, setStamp] = useState({});
  useLayoutEffect(() => {
    draw = setStamp;
  }, []);
}
