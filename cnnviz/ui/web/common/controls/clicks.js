/**
 * Make a double click on a button or a link count once. Its second click would repeat the first, or press
 * whatever the first had moved under the pointer.
 * @param {HTMLElement} root @param {string} repeating Selects the buttons that are meant to be pressed in quick succession.
 */
export function ignoreSecondClicks(root, repeating) {
  /** @param {MouseEvent} event */
  function ignore(event) {
    const button = event.target instanceof Element && event.target.closest("button, a");
    if (event.detail < 2 || !button || button.matches(repeating)) return;
    event.preventDefault();
    event.stopPropagation();
  }
  root.addEventListener("click", ignore, { capture: true });
}
