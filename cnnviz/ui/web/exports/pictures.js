// Canvases, photos, gradients and drawings, as parts of an SVG.

import { el, range, svg } from "../common/page/dom.js";
import { frame, listed, paint, pixels, radiusOf } from "./boxes.js";

const DENSITY = 2; // pixels of a picture for each of the page's
const DRAWING_STYLES = [
  "display",
  "dominant-baseline",
  "font-size",
  "font-style",
  "font-weight",
  "opacity",
  "overflow",
  "paint-order",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "stroke-width",
  "text-anchor",
  "visibility",
];

/**
 * @param {DOMRect} box @param {number[]} size In pixels.
 * @param {(context: CanvasRenderingContext2D) => void} draw @param {string} fit
 */
function image(box, size, draw, fit = "none") {
  const [width, height] = size.map(Math.ceil);
  if (!(width > 0 && height > 0)) return null;
  const canvas = el("canvas", { width, height });
  draw(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true })));
  const element = svg("image", { ...frame(box), preserveAspectRatio: fit });
  element.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", canvas.toDataURL());
  return element;
}

/** @param {HTMLCanvasElement | HTMLImageElement | HTMLVideoElement} source @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function picture(source, style, box) {
  const [width, height] =
    source instanceof HTMLImageElement
      ? [source.naturalWidth, source.naturalHeight]
      : source instanceof HTMLVideoElement
        ? [source.videoWidth, source.videoHeight]
        : [source.width, source.height];
  // Cells are enlarged here, since not every program would leave them crisp.
  const crisp = style.imageRendering === "pixelated";
  const scale = DENSITY * Math.max(box.width / width, box.height / height);
  const times = crisp ? Math.ceil(scale) : Math.min(scale, 1);
  /** @param {CanvasRenderingContext2D} context */
  function draw(context) {
    context.imageSmoothingEnabled = !crisp;
    context.drawImage(source, 0, 0, context.canvas.width, context.canvas.height);
  }
  const fit = { contain: "xMidYMid meet", cover: "xMidYMid slice" }[style.objectFit];
  return image(box, [width * times, height * times], draw, fit);
}

/** A CSS gradient over an area of this size. @param {CanvasRenderingContext2D} context @param {string} css @param {number} width @param {number} height */
function gradient(context, css, width, height) {
  const terms = listed(css.slice(css.indexOf("(") + 1, -1));
  const [x, y, radial] = [width / 2, height / 2, css.startsWith("radial")];
  const degrees = terms[0] === "to right" ? 90 : terms[0].endsWith("deg") ? Number.parseFloat(terms[0]) : 180;
  const [across, down] = [Math.sin((degrees * Math.PI) / 180), -Math.cos((degrees * Math.PI) / 180)];
  const reach = radial ? Math.hypot(x, y) : Math.abs(x * across) + Math.abs(y * down);
  const length = radial ? reach : 2 * reach;
  const made = radial
    ? context.createRadialGradient(x, y, 0, x, y, reach)
    : context.createLinearGradient(
        x - reach * across,
        y - reach * down,
        x + reach * across,
        y + reach * down,
      );

  const colours = terms.filter((term) => term.includes("("));
  const stops = colours.flatMap((term, i) => {
    const [colour, places] = term.split(/(?<=\)) ?/);
    return (places || `${(100 * i) / (colours.length - 1)}%`)
      .split(" ")
      .map((place) => ({ colour, at: pixels(place, length) / length }));
  });
  const period = css.startsWith("repeating") ? stops[stops.length - 1].at : 1;
  for (const lap of range(Math.ceil(1 / period)))
    for (const { colour, at } of stops) made.addColorStop(Math.min((lap + at / period) * period, 1), colour);
  return made;
}

/** An element's gradients, such as a colour scale or the hatching of padding. @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function gradients(style, box) {
  if (!style.backgroundImage.includes("gradient(")) return null;
  const [layers, sizes, places] = [style.backgroundImage, style.backgroundSize, style.backgroundPosition].map(
    listed,
  );
  const room = [box.width, box.height];
  return image(box, [DENSITY * box.width, DENSITY * box.height], (context) => {
    context.roundRect(0, 0, DENSITY * box.width, DENSITY * box.height, DENSITY * radiusOf(style, box));
    context.clip();
    for (const i of range(layers.length).reverse()) {
      const [size, place] = [sizes, places].map((list) => list[i % list.length].split(" "));
      const [width, height] = room.map((whole, axis) => pixels(size[axis] ?? "auto", whole) || whole);
      const [x, y] = [pixels(place[0], box.width - width), pixels(place[1], box.height - height)];
      context.setTransform(DENSITY, 0, 0, DENSITY, DENSITY * x, DENSITY * y);
      context.fillStyle = gradient(context, layers[i], width, height);
      context.fillRect(0, 0, width, height);
    }
  });
}

/**
 * A stroke that ignores its drawing's scale would stay thin when the picture is enlarged. This makes it an ordinary one.
 * @param {SVGGraphicsElement} original @param {Element} copy @param {number} width
 */
function scaleStroke(original, copy, width) {
  const { a: across, d: down } = original.getScreenCTM() ?? new DOMMatrix();
  if (!(original instanceof SVGPolylineElement))
    return copy.setAttribute("stroke-width", String(width / Math.sqrt(across * down)));
  // A chart is stretched more one way than the other, so its points are stretched in its place.
  copy.setAttribute("points", [...original.points].map(({ x, y }) => `${x * across},${y * down}`).join(" "));
  copy.setAttribute("transform", `scale(${1 / across} ${1 / down})`);
}

/** A drawing that is SVG already, with what the style sheets gave it written in. @param {Element} source @param {DOMRect} box */
export function drawing(source, box) {
  const copy = /** @type {Element} */ (source.cloneNode(true));
  const copies = [copy, ...copy.querySelectorAll("*")];
  for (const [i, original] of [source, ...source.querySelectorAll("*")].entries()) {
    const style = getComputedStyle(original);
    for (const name of ["style", "class"]) copies[i].removeAttribute(name);
    for (const name of DRAWING_STYLES) copies[i].setAttribute(name, style.getPropertyValue(name));
    for (const use of /** @type {const} */ (["fill", "stroke"])) {
      const colour = style[use] === "none" ? "transparent" : style[use];
      const painted = paint(colour, use, Number(style.getPropertyValue(`${use}-opacity`)));
      for (const [name, value] of Object.entries(painted)) copies[i].setAttribute(name, value);
    }
    if (style.vectorEffect === "non-scaling-stroke" && original instanceof SVGGraphicsElement)
      scaleStroke(original, copies[i], pixels(style.strokeWidth));
  }
  copy.removeAttribute("opacity"); // the group around it has that
  copy.setAttribute("style", `font-variant-ligatures: ${getComputedStyle(source).fontVariantLigatures}`);
  for (const [name, value] of Object.entries(frame(box))) copy.setAttribute(name, String(value));
  return copy;
}
