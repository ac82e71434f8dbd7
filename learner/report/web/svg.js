// The part of a canvas's 2D context that figures use, writing SVG in place of pixels.

const SVG = "http://www.w3.org/2000/svg";
const ANCHORS = { left: "start", start: "start", center: "middle", right: "end", end: "end" };
// From the point given to the alphabetic baseline, in ems. Many editors ignore dominant-baseline.
const BASELINE_SHIFTS = { top: 0.8, hanging: 0.8, middle: 0.35, alphabetic: 0, bottom: -0.2 };

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function addNode(parent, tag, attributes) {
  const node = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/** SVG 1.1 has no rgba(). @param {"fill" | "stroke"} role @param {string} colour */
function paintAttributes(role, colour) {
  const [, channels, opacity] = colour.match(/^rgba\((.*),(.*)\)$/) ?? [];
  return channels
    ? { [role]: `rgb(${channels})`, [`${role}-opacity`]: opacity }
    : { [role]: colour };
}

export class SvgContext {
  root = document.createElementNS(SVG, "svg");
  fillStyle = "#000";
  strokeStyle = "#000";
  lineWidth = 1;
  font = "10px sans-serif";
  /** @type {keyof typeof ANCHORS} */
  textAlign = "start";
  /** @type {keyof typeof BASELINE_SHIFTS} */
  textBaseline = "alphabetic";
  /** @type {number[]} */
  dash = [];
  matrix = new DOMMatrix();
  /** @type {Element} The innermost clipped group. */
  group = this.root;
  #path = "";
  #clips = 0;
  /** @type {object[]} */
  #saved = [];
  #ruler = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );

  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.canvas = { width, height, getContext: () => this };
    this.root.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  save() {
    this.#saved.push({ ...this });
  }
  restore() {
    Object.assign(this, this.#saved.pop());
  }
  resetTransform() {
    this.matrix = new DOMMatrix();
  }
  /** @param {number[]} values */
  setTransform(...values) {
    this.matrix = new DOMMatrix(values);
  }
  /** @param {number} x @param {number} y */
  translate(x, y) {
    this.matrix = this.matrix.translate(x, y);
  }
  /** @param {number} radians */
  rotate(radians) {
    this.matrix = this.matrix.rotate((radians * 180) / Math.PI);
  }
  /** @param {number[]} dash */
  setLineDash(dash) {
    this.dash = dash;
  }
  clearRect() {
    this.root.replaceChildren();
  }

  beginPath() {
    this.#path = "";
  }
  closePath() {
    this.#path += "Z";
  }
  /** @param {number} x @param {number} y */
  moveTo(x, y) {
    this.#path += `M${this.#place(x, y)}`;
  }
  /** @param {number} x @param {number} y */
  lineTo(x, y) {
    this.#path += `${this.#path ? "L" : "M"}${this.#place(x, y)}`;
  }
  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  rect(x, y, width, height) {
    this.moveTo(x, y);
    this.lineTo(x + width, y);
    this.lineTo(x + width, y + height);
    this.lineTo(x, y + height);
    this.closePath();
  }
  /** Only whole circles are drawn. @param {number} x @param {number} y @param {number} radius */
  arc(x, y, radius) {
    this.moveTo(x + radius, y);
    for (const end of [x - radius, x + radius]) {
      this.#path += `A${radius.toFixed(2)} ${radius.toFixed(2)} 0 0 1 ${this.#place(end, y)}`;
    }
  }

  fill() {
    addNode(this.group, "path", { d: this.#path, ...paintAttributes("fill", this.fillStyle) });
  }
  stroke() {
    addNode(this.group, "path", {
      d: this.#path,
      fill: "none",
      ...paintAttributes("stroke", this.strokeStyle),
      "stroke-width": this.lineWidth,
      "stroke-linejoin": "round",
      "stroke-dasharray": this.dash.join(" ") || "none",
    });
  }
  clip() {
    const id = `clip${++this.#clips}`;
    addNode(addNode(this.root, "clipPath", { id }), "path", { d: this.#path });
    this.group = addNode(this.group, "g", { "clip-path": `url(#${id})` });
  }

  /** @param {string} text */
  measureText(text) {
    this.#ruler.font = this.font;
    return this.#ruler.measureText(text);
  }
  /** @param {string} text @param {number} x @param {number} y */
  fillText(text, x, y) {
    const [, size, family] = this.font.match(/([\d.]+)px (.*)/) ?? [];
    addNode(this.group, "text", {
      transform: String(
        this.matrix.translate(x, y + Number(size) * BASELINE_SHIFTS[this.textBaseline]),
      ),
      "font-family": family,
      "font-size": size,
      "font-weight": this.font.includes("bold") ? "bold" : "normal",
      "text-anchor": ANCHORS[this.textAlign],
      ...paintAttributes("fill", this.fillStyle),
    }).textContent = text;
  }

  /** @param {number} x @param {number} y */
  #place(x, y) {
    const point = this.matrix.transformPoint({ x, y });
    return `${point.x.toFixed(2)} ${point.y.toFixed(2)}`;
  }
}
