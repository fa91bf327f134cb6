// What anywidget runs in the notebook's page. It gives Explore a frame of its own, and a line to the kernel.
// In a frame, Explore's state, styles and keys meet neither another widget's nor the notebook's.
// It is sent alone, so it imports nothing.

/**
 * @typedef {{message: any, buffers: DataView[]}} Reply
 * @typedef {(message: object, buffers?: ArrayBuffer[]) => Promise<Reply>} Ask One at a time.
 *
 * @typedef {object} Cell What the frame is handed.
 * @property {Ask} ask
 * @property {string} link The query that Explore opens on.
 * @property {Record<string, string>} files Data URLs, by the path that a server would have them at.
 * @property {import("../common/figures/colour.js").Ramps} ramps
 * @property {Map<string, string>} stored It outlasts the frame, which starts again when its cell is moved.
 */

const [SLOW_MS, AGAIN_MS] = [1500, 5000];
// Jupyter's server holds a reply back until its "busy" message has been acknowledged (Nagle's algorithm), and
// TCP delays that by 40 ms unless it has something to send. So an empty message follows after these times.
const NUDGES_MS = [8, 18, 30];
const BUSY = "Waiting for the kernel, which may be running a cell. If it was restarted, run this cell again.";
const GONE = "The kernel has restarted or stopped. Run this cell again.";
const ENDED = "cnnviz has stopped, perhaps for lack of memory. Run this cell again.";
// Whatever is in the frame, it can ask no server for anything.
const POLICY = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'";
const STATUS_STYLE =
  "position: absolute; z-index: 1; top: 8px; left: 50%; translate: -50%; width: max-content; max-width: 90%; " +
  "margin: 0; padding: 8px 14px; border-radius: 8px; background: #1a2130; color: #fff; font-size: 14px; " +
  "outline: 1px solid #fff6";

/** @param {any} model @param {(words: string) => void} say */
function lineToKernel(model, say) {
  const view = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let [turn, slow, again, isOver] = [0, 0, 0, false];
  /** @type {((reply: Reply) => void) | null} */
  let answered = null;
  /** @type {number[]} */
  let nudges = [];

  function settle(words = "") {
    for (const timer of [slow, again, ...nudges]) clearTimeout(timer);
    say(words);
  }

  /** @param {string} words */
  function end(words) {
    isOver = true;
    settle(words);
  }

  /** @param {object} message @param {ArrayBuffer[]} [buffers] */
  function tell(message, buffers) {
    try {
      model.send(message, undefined, buffers);
    } catch {
      end(GONE); // JupyterLab refuses once the kernel has restarted
    }
  }

  /** @param {any} message @param {DataView[]} buffers */
  function hear(message, buffers) {
    if (message.view !== view || message.turn !== turn || !answered || isOver) return;
    if (message.ended) return end(ENDED);
    settle();
    answered({ message, buffers });
    answered = null;
  }
  model.on("msg:custom", hear);

  return {
    /** @type {Ask} */
    ask(message, buffers = []) {
      const numbered = { ...message, view, turn: ++turn };
      // A message may be lost with the connection. The kernel acts on each turn only once.
      function send(/** @type {number} */ patience) {
        again = setTimeout(send, patience, 2 * patience);
        tell(numbered, buffers);
      }
      return new Promise((resolve) => {
        if (isOver) return;
        answered = resolve;
        slow = setTimeout(say, SLOW_MS, BUSY);
        nudges = NUDGES_MS.map((delay) => setTimeout(tell, delay, {}));
        send(AGAIN_MS);
      });
    },
    leave() {
      model.off("msg:custom", hear);
      if (!isOver) tell({ view, turn, leaving: true });
      end("");
    },
  };
}

/** Every host sets the colour of its text, though each names its themes in its own way. @param {Element} element */
function themeAround(element) {
  const [red, green, blue] =
    getComputedStyle(element)
      .color.match(/[\d.]+/g)
      ?.map(Number) ?? [];
  return red + green + blue > 384 ? "dark" : "light";
}

/** @param {DataView} packed @returns {Promise<Pick<Cell, "files" | "ramps"> & {modules: Record<string, string>, styles: string}>} */
function unpack(packed) {
  const bytes = new Blob([/** @type {DataView<ArrayBuffer>} */ (packed)]).stream();
  return new Response(bytes.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {Record<string, string>} imports @param {string} styles */
const pageOf = (imports, styles) => `<!doctype html>
<html lang="en" data-notebook>
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>cnnviz</title>
<style>${styles}</style>
<script type="importmap">${JSON.stringify({ imports })}</script>
<script type="module">import "web/notebook/main.js";</script>`;

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const [frame, status, hider] = [
    document.createElement("iframe"),
    document.createElement("p"),
    document.createElement("style"),
  ];
  Object.assign(frame, { title: "cnnviz: Explore", allow: "camera", className: "cnnviz-widget" });
  frame.style.cssText = "display: block; width: 100%; height: 0; border: 0; border-radius: 10px";
  status.style.cssText = STATUS_STYLE;
  status.setAttribute("role", "status");
  el.style.cssText += "position: relative; min-height: 50px; margin: 0";
  el.append(status, hider);

  const say = (/** @type {string} */ words) => Object.assign(status, { textContent: words, hidden: !words });
  say("");
  /** @type {ReturnType<typeof lineToKernel>} */
  let line = lineToKernel(model, say);
  /** @type {string[]} */
  let addresses = [];

  function followTheme() {
    const page = frame.contentDocument?.documentElement;
    if (page && page.dataset.theme !== themeAround(el)) page.dataset.theme = themeAround(el);
  }
  const themes = new MutationObserver(followTheme);
  for (const each of [document.documentElement, document.body]) themes.observe(each, { attributes: true });

  async function open() {
    const { message, buffers } = await line.ask({});
    const { modules, styles, ...carried } = await unpack(buffers[0]);
    const sources = Object.entries(modules);
    addresses = sources.map(([, source]) =>
      URL.createObjectURL(new Blob([source], { type: "text/javascript" })),
    );
    const stored = new Map();
    /** The frame calls it each time that it starts. @returns {Cell} */
    function enter() {
      line.leave();
      line = lineToKernel(model, say);
      followTheme();
      hider.textContent = `.${message.still} { display: none; }`;
      return { ...carried, link: message.link, ask: line.ask, stored };
    }
    const imports = Object.fromEntries(sources.map(([name], i) => [name, addresses[i]]));
    el.append(Object.assign(frame, { enter, srcdoc: pageOf(imports, styles) }));
  }

  const leave = () => line.leave();
  addEventListener("pagehide", leave);
  open();
  return () => {
    leave();
    removeEventListener("pagehide", leave);
    themes.disconnect();
    for (const address of addresses) URL.revokeObjectURL(address);
  };
}

export default { render };
