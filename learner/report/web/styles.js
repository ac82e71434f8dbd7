// Okabe and Ito's colours, which stay apart under colour blindness. Dashes and markers tell series
// apart in grey print too.

export const INK = "#1c2530";
export const MUTED = "#5b6673";
export const GRID = "#e9ecf0";
export const FONT = "Inter, system-ui, Helvetica, Arial, sans-serif";
export const BLUE = "#0072b2";
export const VERMILION = "#d55e00";
export const GREEN = "#009e73";
export const ORANGE = "#e69f00";
export const PURPLE = "#cc79a7";
export const SKY = "#56b4e9";

/** @type {Style} */
export const MODEL = { colour: BLUE };
/** @type {Style} */
export const CORRECTED = { colour: ORANGE, dash: [6, 4] };
/** @type {Style} */
export const ROBOT = { colour: INK, width: 0, marker: "rectRot" };

const COLOURS = [BLUE, VERMILION, GREEN, INK, PURPLE, ORANGE, SKY];
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];
const MARKERS = /** @type {const} */ (["circle", "rect", "triangle", "rectRot"]);

/** For the series of that number. @param {number} index @returns {Style} */
export function lineStyle(index) {
  return { colour: COLOURS[index % COLOURS.length], dash: DASHES[index % DASHES.length] };
}

/** @param {number} index @returns {Style} */
export function markedStyle(index) {
  return { ...lineStyle(index), marker: MARKERS[index % MARKERS.length] };
}

/** @param {string} colour As #rrggbb. @param {number} opacity */
export function faded(colour, opacity) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return `rgba(${r},${g},${b},${opacity})`;
}
