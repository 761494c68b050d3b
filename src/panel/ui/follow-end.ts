import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 24;

interface ScrollerProps {
  ref: RefObject<HTMLElement | null>;
  onScroll(): void;
  onClickCapture(event: MouseEvent): void;
}

/**
 * Props for a scrolling element that stays at its end, until the user scrolls up or opens something in it.
 * It follows again when they scroll to the end, and whenever `restart` changes.
 */
export function useFollowEnd(atFirst: boolean, restart: unknown): ScrollerProps {
  const ref = useRef<HTMLElement>(null);
  const position = useRef({ follows: atFirst, top: 0, restart }).current;

  function keepAtEnd(): void {
    if (!position.follows || !ref.current) return;
    ref.current.scrollTop = ref.current.scrollHeight;
    position.top = ref.current.scrollTop;
  }

  useLayoutEffect(() => {
    if (position.restart !== restart) position.follows = true;
    position.restart = restart;
    keepAtEnd();
    // Parts such as the graph find their size only after they are drawn.
    const observer = new ResizeObserver(keepAtEnd);
    for (const element of ref.current ? [ref.current, ...ref.current.children] : []) observer.observe(element);
    return () => observer.disconnect();
  });

  return {
    ref,
    onScroll() {
      if (!ref.current) return;
      const { scrollTop, scrollHeight, clientHeight } = ref.current;
      if (scrollTop === position.top) return;
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) position.follows = true;
      else if (scrollTop < position.top) position.follows = false;
      position.top = scrollTop;
    },
    onClickCapture({ target }) {
      if (target instanceof Element && target.closest('[aria-expanded="false"]')) position.follows = false;
    },
  };
}
