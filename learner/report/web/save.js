// Saves a figure for print, the same from any screen.
import { chartSetup } from "./chart.js";
import { element } from "./dom.js";
import { SvgContext } from "./svg.js";

// Laid out like this and printed this wide, its text is about 8 points.
const LAYOUT_PIXELS = 640;
const PRINT_INCHES = 6;
const DOTS_PER_INCH = 600;

/** @param {Plot} plot @param {number} height In pixels of the layout. */
function svgOf(plot, height) {
  const context = new SvgContext(LAYOUT_PIXELS, height);
  const setup = chartSetup(() => plot, LAYOUT_PIXELS);
  Object.assign(setup, { platform: Chart.BasicPlatform });
  Object.assign(setup.options ?? {}, { responsive: false, devicePixelRatio: 1 });
  // With a segment option, a line is drawn through the context and not cached in a Path2D.
  for (const dataset of setup.data.datasets) dataset.segment = {};
  const chart = new Chart(/** @type {never} */ (context.canvas), setup);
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

/** @param {Plot} plot @param {number} height @param {string} title @param {"svg" | "png"} format */
export async function saveFigure(plot, height, title, format) {
  const svg = svgOf(plot, height);
  const href = URL.createObjectURL(format === "svg" ? svg : await pngOf(svg));
  const download = `${title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.${format}`;
  element("a", { href, download }).click();
}
