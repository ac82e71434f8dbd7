import { chartSetup } from "./chart.js";
import { block, button, element } from "./dom.js";
import { saveFigure } from "./save.js";

const ROW_PIXELS = 19;

/** A card with a plot that can be saved, or with the reason that there is none. */
export class Figure {
  /** @type {import("./chart.js").ScatterChart | undefined} */
  #chart;
  /** @type {Plot | undefined} */
  #plot;
  #canvas = element("canvas", { role: "img" });
  #frame = block("frame", this.#canvas);
  #absence = block("empty");
  #caption = element("figcaption");
  #heading = element("h3");
  #saves;
  #height;

  /** @param {string} title
   * @param {{controls?: Node[], footer?: Node[], wide?: boolean, height?: number}} options */
  constructor(title, { controls = [], footer = [], wide = false, height = 300 } = {}) {
    this.#height = height;
    this.rename(title);
    const save = (/** @type {"svg" | "png"} */ format) =>
      button(
        format.toUpperCase(),
        () =>
          this.#plot &&
          saveFigure(this.#plot, this.#pixels(this.#plot) + 60, this.#savedHeading(), format),
        `Save as ${format.toUpperCase()}`,
      );
    this.#saves = block("saves", save("svg"), save("png"));
    this.element = element(
      "figure",
      { className: wide ? "card wide" : "card" },
      element("header", {}, this.#heading, block("controls", ...controls), this.#saves),
      this.#frame,
      this.#absence,
      ...footer,
      this.#caption,
    );
  }

  /** @param {string} title */
  rename(title) {
    this.#heading.textContent = this.#canvas.ariaLabel = title;
  }

  /** @param {Plot | string} plot */
  show(plot) {
    const absent = typeof plot === "string";
    this.#frame.hidden = this.#saves.hidden = absent;
    this.#absence.hidden = !absent;
    this.#absence.textContent = absent ? plot : "";
    this.#caption.textContent = absent ? "" : (plot.caption ?? "");
    if (absent) return;
    this.#plot = plot;
    this.#frame.style.minHeight = `${this.#pixels(plot)}px`;
    const setup = chartSetup(() => this.#plot ?? plot, this.#frame.clientWidth);
    if (this.#chart) {
      Object.assign(this.#chart, { data: setup.data, options: setup.options }).update();
    } else {
      this.#chart = new Chart(this.#canvas, setup);
    }
  }

  /** For painters that have moved on while the series have not. */
  repaint() {
    this.#chart?.draw();
  }

  /** @param {(from: number, to: number) => void} choose Is told of a drag along the x axis. */
  onDrag(choose) {
    /** @type {number | undefined} */
    let start;
    const valueAt = (/** @type {number} */ pixel) =>
      this.#chart?.scales.x.getValueForPixel(pixel) ?? 0;
    this.#canvas.classList.add("drags");
    this.#canvas.onpointerdown = ({ offsetX, pointerId }) => {
      start = offsetX;
      this.#canvas.setPointerCapture(pointerId);
    };
    this.#canvas.onpointerup = this.#canvas.onpointercancel = () => (start = undefined);
    this.#canvas.onpointermove = ({ offsetX }) => {
      if (start === undefined || Math.abs(offsetX - start) < 4) return;
      choose(valueAt(Math.min(start, offsetX)), valueAt(Math.max(start, offsetX)));
    };
  }

  /** With what the page says the figure is of, and what has been chosen for it. */
  #savedHeading() {
    const subject = this.element.closest("[data-subject]")?.getAttribute("data-subject");
    const choices = [...this.element.querySelectorAll("select")]
      .filter((select) => select.closest("header") && !select.hidden)
      .map((select) => select.value);
    const parts = [subject ?? "", ...choices].filter(Boolean);
    return { title: this.#heading.textContent, subject: parts.join(" · ") };
  }

  /** @param {Plot} plot */
  #pixels({ y }) {
    return y.names && !y.title ? y.names.length * ROW_PIXELS + 120 : this.#height;
  }
}
