// Updating the page in place. Focus, a drag in progress and CSS transitions all survive it.

const HANDLERS = [
  "onclick",
  "onchange",
  "oninput",
  "onfocus",
  "onpaste",
  "onkeydown",
  "onsubmit",
  "onpointerdown",
  "onpointermove",
];

/** Stands for a part of the page that has not changed, and so need not be made again. */
export const asItIs = () => new Comment();

/** Its children are put there by someone else. @param {Node} node */
const keepsChildren = (node) => node instanceof Element && node.hasAttribute("data-keeps");

/** @param {Node} live @param {Node} fresh */
const canBecome = (live, fresh) =>
  live.nodeName === fresh.nodeName &&
  live.nodeName !== "CANVAS" &&
  keepsChildren(live) === keepsChildren(fresh);

/** As after Tab. An empty box counts. @param {Element} box */
const isAllSelected = (box) =>
  box instanceof HTMLInputElement &&
  box === document.activeElement &&
  box.selectionStart === 0 &&
  box.selectionEnd === box.value.length;

/** @param {Element} live @param {Element} fresh */
function morph(live, fresh) {
  const busy =
    live instanceof HTMLInputElement &&
    (live === document.activeElement || live.form !== null) && // a form keeps what is typed until it is sent
    (live.type === "range" || live.value !== live.defaultValue);
  const selected = isAllSelected(live);
  for (const { name } of [...live.attributes]) if (!fresh.hasAttribute(name)) live.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  for (const name of HANDLERS)
    if (Reflect.get(live, name) !== Reflect.get(fresh, name))
      Reflect.set(live, name, Reflect.get(fresh, name));
  if (live instanceof HTMLInputElement && !busy && live.type !== "file" && live.value !== live.defaultValue)
    live.value = live.defaultValue;
  // A new value drops the selection, and what is typed next would be added to that value.
  if (selected && live instanceof HTMLInputElement && !isAllSelected(live)) live.select();
  if (live instanceof HTMLInputElement) live.checked = live.defaultChecked;
  if (!keepsChildren(live)) refill(live, ...fresh.childNodes);
  if (live instanceof HTMLSelectElement)
    for (const option of live.options) if (option.defaultSelected && !option.selected) option.selected = true;
}

/**
 * Make an element's children look like these. The old elements stay where they can, so a handler
 * must find its element through the event. Canvases are always replaced.
 * @param {Element} parent @param {import("./dom.js").Child[]} children
 */
export function refill(parent, ...children) {
  const wanted = children.flatMap((child) => (typeof child === "string" ? new Text(child) : child || []));
  const present = [...parent.childNodes];
  for (const [i, fresh] of wanted.entries()) {
    const live = present[i];
    if (live && fresh instanceof Comment) continue;
    if (!live) parent.append(fresh);
    else if (!canBecome(live, fresh)) live.replaceWith(fresh);
    else if (live instanceof Element && fresh instanceof Element) morph(live, fresh);
    else if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
  }
  for (const spare of present.slice(wanted.length)) spare.remove();
}
