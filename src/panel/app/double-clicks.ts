const getName = (button: Element): string => `${button.ariaLabel} ${button.textContent}`;

/** The first click of a double click may put another control under the pointer. The second must not press that. */
export function guardDoubleClicks(): void {
  let first: { button: Element; name: string } | undefined;
  function onClick(event: MouseEvent): void {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    if (event.detail <= 1) {
      first = button ? { button, name: getName(button) } : undefined;
      return;
    }
    const isSame = button !== null && button === first?.button && getName(button) === first.name;
    if (!isSame) event.stopPropagation();
  }
  window.addEventListener("click", onClick, { capture: true });
}
