// Talking to the server: plain requests, and the live socket.

import { reportSocket, unanswered } from "./connection.js";

/** @import { Failure, Replies, SocketReplies } from "../../generated/replies.js" */

export const ROOT = new URL("../../../", import.meta.url);
const RETRY_MS = [100, 300, 1000, 2000];
const SILENCE_MS = 20_000; // a link can die without closing
const TRY_AGAIN_LATER = 1013; // the server closed the socket, and says why

/**
 * Throws an Error whose message is fit to show.
 * @template {keyof Replies} Route
 * @param {Route | `${Route}?${string}`} route @param {object} body @param {AbortSignal} [signal]
 * @returns {Promise<Replies[Route]>}
 */
export async function post(route, body = {}, signal) {
  const request = { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), signal };
  const answer = await fetch(new URL(route, ROOT), request)
    .then((response) => response.json())
    .catch(async () => {
      throw await unanswered();
    });
  /** @type {Failure | null} */
  const failure = answer;
  if (failure?.error) throw new Error(failure.error, { cause: failure.cause });
  return answer;
}

/** The files that came with the page, as in a notebook, by their paths. @type {Map<string, string>} */
export const carried = new Map();

/** For an image's `src`. @param {string} path Of one of the server's files, or else a data URL. */
export const addressOf = (path) => carried.get(path) ?? new URL(path, ROOT).href;

/** @template {string} Path @param {Path} path @param {Record<string, any>} query @returns {`${Path}?${string}`} */
export const withQuery = (path, query) => `${path}?${new URLSearchParams(query)}`;

/** @param {ArrayBuffer} bytes */
async function inflate(bytes) {
  // Read by hand, since a Response would take several more turns of the event loop.
  const { readable, writable } = new DecompressionStream("deflate");
  const [writer, reader] = [writable.getWriter(), readable.getReader()];
  const chunks = [];
  writer.write(bytes);
  writer.close();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) chunks.push(chunk.value);
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole.buffer;
}

/**
 * @template Header
 * @typedef {object} Exchange
 * @property {object} request
 * @property {(header: Header | Failure, cells: Int8Array) => void} answered
 */

/**
 * Open the live socket, and keep it open. Only one request is ever in flight, and it is made up at
 * the moment of sending, so a slow link skips states and never queues them.
 * @template {keyof SocketReplies} Route
 * @param {Route} route
 * @param {() => Exchange<SocketReplies[Route]> | null} next
 * @param {(connected: boolean) => void} report
 * @returns {() => void} Call it when there is something new to ask.
 */
export function openChannel(route, next, report) {
  /** @type {WebSocket} */
  let socket;
  /** @type {Exchange<SocketReplies[Route]> | null} */
  let inFlight = null;
  let [wanted, failures, silence] = [true, 0, 0];

  function send() {
    if (!wanted || inFlight || socket.readyState !== WebSocket.OPEN) return;
    wanted = false;
    inFlight = next();
    if (!inFlight) return;
    socket.send(JSON.stringify(inFlight.request));
    silence = setTimeout(reconnect, SILENCE_MS);
  }

  /** @param {MessageEvent<ArrayBuffer>} event */
  async function receive(event) {
    clearTimeout(silence);
    const exchange = inFlight;
    const data = await inflate(event.data);
    if (exchange !== inFlight) return; // the socket closed meanwhile
    const length = new DataView(data).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    [inFlight, failures] = [null, 0];
    exchange?.answered(header, new Int8Array(data, 4 + length));
    send();
  }

  /** @param {CloseEvent} [event] */
  function reconnect(event) {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    [inFlight, wanted] = [null, true];
    report(false);
    reportSocket(route, event?.code === TRY_AGAIN_LATER ? event.reason : "");
    setTimeout(connect, RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]);
  }

  function connect() {
    socket = new WebSocket(new URL(route, ROOT).href.replace("http", "ws"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      report(true);
      reportSocket(route, null);
      send();
    };
    socket.onmessage = receive;
    socket.onclose = reconnect;
  }

  connect();
  return () => {
    wanted = true;
    queueMicrotask(send); // one gesture may change several things
  };
}
