// Requests and sockets, cut into parts and carried through the kernel. notebook/parts.py says what a part is.

import { cell } from "./cell.js";

/**
 * @typedef {{id: number, kind: string, status?: number, type?: string}} Head
 * @typedef {(head: Head, data: Uint8Array<ArrayBuffer>) => void} Listener
 */

const MOST_BYTES = 400_000; // in one message. Colab drops its connection at about a megabyte
const POLL_MS = 15;
const [SLOWER_AFTER, SLOW_POLL_MS] = [20, 80]; // polls in a row, as during a long job

/** @type {{head: Head, data: Uint8Array}[]} */
let unsent = [];
/** @type {Map<number, Listener>} */
const listeners = new Map();
/** Those that expect an answer. The kernel speaks only when spoken to, so it is asked until they have one. */
const waiting = new Set();
let [count, isAsking, polls, timer] = [0, false, 0, 0];

/** As many parts as fit in a message, and where each one's data lies among its bytes. */
function nextMessage() {
  const spans = [];
  let size = 0;
  for (const { data } of unsent) {
    if (size + data.length > MOST_BYTES) break;
    spans.push([size, size + data.length]);
    size += data.length;
  }
  const [parts, bytes] = [unsent.splice(0, spans.length), new Uint8Array(size)];
  for (const [i, { data }] of parts.entries()) bytes.set(data, spans[i][0]);
  return { heads: parts.map(({ head }) => head), spans, bytes };
}

async function converse() {
  if (isAsking || !(unsent.length || waiting.size)) return;
  clearTimeout(timer);
  isAsking = true;
  const { bytes, ...asked } = nextMessage();
  polls = asked.heads.length ? 0 : polls + 1;
  const { message, buffers } = await cell.ask(asked, bytes.length ? [bytes.buffer] : []);
  isAsking = false;
  timer = setTimeout(converse, unsent.length ? 0 : polls < SLOWER_AFTER ? POLL_MS : SLOW_POLL_MS);
  let next = 0;
  for (const [i, head] of message.heads.entries()) {
    const view = message.sizes[i] ? buffers[next++] : new DataView(new ArrayBuffer(0));
    const listener = listeners.get(head.id);
    if (head.kind === "close") forget(head.id);
    listener?.(head, new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice());
  }
}

/** @param {number} id */
function forget(id) {
  listeners.delete(id);
  waiting.delete(id);
  unsent = unsent.filter(({ head }) => head.id !== id);
}

/** @param {Head} head @param {Uint8Array} [data] */
function queue(head, data = new Uint8Array()) {
  unsent.push({ head, data });
  queueMicrotask(converse);
}

/** Open a request or a socket. @param {{kind: string} & Record<string, any>} opening @param {Listener} listener */
export function openExchange(opening, listener) {
  const id = ++count;
  listeners.set(id, listener);
  waiting.add(id);
  queue({ ...opening, id });
  return {
    /** @param {Uint8Array} data */
    send(data) {
      waiting.add(id);
      let at = 0;
      do {
        const head = { id, kind: "data", more: at + MOST_BYTES < data.length };
        queue(head, data.subarray(at, at + MOST_BYTES));
        at += MOST_BYTES;
      } while (at < data.length);
    },
    /** Nothing more is expected until the next `send`. */
    rest: () => waiting.delete(id),
    close() {
      const isKnown = listeners.has(id) && !unsent.some(({ head }) => head.id === id && head.kind !== "data");
      forget(id);
      if (isKnown) queue({ id, kind: "close" });
    },
  };
}
