// Saves a figure for print, the same from any screen.
import { chartSetup } from "./chart.js";
import { element } from "./dom.js";
import { write } from "./paint.js";
import { FONT, MUTED } from "./styles.js";
import { SvgContext } from "./svg.js";

// Laid out like this and printed this wide, its text is about 8 points.
const LAYOUT_PIXELS = 640;
const PRINT_INCHES = 6;
const DOTS_PER_INCH = 600;
const LINE_PIXELS = 15;

/** What lets a figure stand alone, away from its page.
 * @typedef {{title: string, subject: string}} Heading */

/** @param {string} text */
function linesOf(text) {
  const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
  ruler.font = `11px ${FONT}`;
  /** @type {string[]} */
  const lines = [];
  for (const word of text.split(/\s+/).filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    // Whatever opens the file may have a wider font.
    const fits = lines.length > 0 && ruler.measureText(longer).width < 0.92 * LAYOUT_PIXELS;
    if (fits) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** @param {Plot} plot @param {number} plotHeight In pixels of the layout. @param {Heading} heading */
function svgOf(plot, plotHeight, { title, subject }) {
  const [above, below] = [[title, ...linesOf(subject)], linesOf(plot.caption ?? "")];
  const [top, bottom] = [above, below].map((lines) => lines.length * LINE_PIXELS + 12);
  const height = top + plotHeight + bottom;
  const context = new SvgContext(LAYOUT_PIXELS, height);
  const setup = chartSetup(() => plot, LAYOUT_PIXELS);
  Object.assign(setup, { platform: Chart.BasicPlatform });
  const layout = { padding: { top, bottom, right: 8 } };
  Object.assign(setup.options ?? {}, { responsive: false, devicePixelRatio: 1, layout });
  // With a segment option, a line is drawn through the context and not cached in a Path2D.
  for (const dataset of setup.data.datasets) dataset.segment = {};
  const chart = new Chart(/** @type {never} */ (context.canvas), setup);
  const pen = /** @type {CanvasRenderingContext2D} */ (/** @type {unknown} */ (context));
  above.forEach((line, i) =>
    write(pen, line, 4, (i + 0.6) * LINE_PIXELS, i === 0 ? { bold: true } : { colour: MUTED }),
  );
  below.forEach((line, i) =>
    write(pen, line, 4, height - bottom + (i + 0.6) * LINE_PIXELS, { colour: MUTED }),
  );
  context.root.setAttribute("width", `${PRINT_INCHES}in`);
  context.root.setAttribute("height", `${(PRINT_INCHES * height) / LAYOUT_PIXELS}in`);
  const text = new XMLSerializer().serializeToString(context.root);
  chart.destroy();
  return new Blob([text], { type: "image/svg+xml" });
}

/** The PNG chunk that states the resolution, without which editors assume a screen's. */
function resolutionChunk() {
  const chunk = new DataView(new ArrayBuffer(21));
  const bytes = new Uint8Array(chunk.buffer);
  chunk.setUint32(0, 9);
  bytes.set(new TextEncoder().encode("pHYs"), 4);
  for (const at of [8, 12]) chunk.setUint32(at, Math.round(DOTS_PER_INCH / 0.0254));
  chunk.setUint8(16, 1);
  let crc = ~0;
  for (const byte of bytes.subarray(4, 17)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; ++bit) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  chunk.setUint32(17, ~crc);
  return chunk;
}

/** @param {Blob} svg */
async function pngOf(svg) {
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const width = PRINT_INCHES * DOTS_PER_INCH;
  const canvas = new OffscreenCanvas(width, Math.round((width * image.height) / image.width));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  const png = await canvas.convertToBlob();
  const endOfHeader = 33;
  const parts = [png.slice(0, endOfHeader), resolutionChunk(), png.slice(endOfHeader)];
  return new Blob(parts, { type: png.type });
}

/** @param {Plot} plot @param {number} height @param {Heading} heading
 * @param {"svg" | "png"} format */
export async function saveFigure(plot, height, heading, format) {
  const svg = svgOf(plot, height, heading);
  const href = URL.createObjectURL(format === "svg" ? svg : await pngOf(svg));
  const download = `${heading.title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.${format}`;
  element("a", { href, download }).click();
}
