import { ChampionBodyPanel } from "./body.js";
import { block, card, element, facts, refill } from "./dom.js";
import { Figure } from "./figure.js";
import { intervalText, plainFitness } from "./format.js";
import { picturePlot } from "./picture.js";
import { BLUE } from "./styles.js";

const LINE_LETTERS = 44;

/** @param {string} controller @returns {Plot} */
function vectorPlot(controller) {
  const points = controller.split(",").map((value, i) => ({ x: i + 1, y: Number(value) }));
  return {
    x: { title: "Element", whole: true, min: 0, max: points.length + 1 },
    y: { title: "Value", fromZero: true },
    series: [
      {
        colour: BLUE,
        width: 0,
        marker: "circle",
        points: points.map((point) => ({ ...point, low: 0, high: point.y })),
      },
    ],
  };
}

/** Breaks an S-expression into lines, with each call's arguments under it. @param {string} program */
function indented(program) {
  const tokens = program.match(/[()]|[^\s()]+/g) ?? [];
  let next = 0;
  /** @returns {string} */
  const read = () => {
    if (tokens[next++] !== "(") return tokens[next - 1];
    const parts = [];
    while (next < tokens.length && tokens[next] !== ")") parts.push(read());
    ++next;
    const line = parts.join(" ");
    // A call with one argument needs no line of its own.
    const fits = parts.length < 3 || (line.length <= LINE_LETTERS && !line.includes("\n"));
    return `(${fits ? line : parts.join("\n").replaceAll("\n", "\n  ")})`;
  };
  return read();
}

export class ChampionPanel {
  #text = block("");
  #picture = new Figure("Values", { height: 360 });
  #body = new ChampionBodyPanel();
  elements = [this.#body.element, this.#picture.element, card("Controller", this.#text)];

  /** @param {RunView} run */
  update(run) {
    const { status, champion_picture: picture, robot } = run;
    this.#body.update(run);
    const { champion } = status;
    if (!champion?.controller) {
      this.#picture.element.hidden = true;
      refill(this.#text, block("empty", "There is no champion until a generation has been rated."));
      return;
    }
    const { controller, findings } = champion;
    if (picture?.title) this.#picture.rename(picture.title);
    const plot = picture?.title
      ? picturePlot(picture)
      : robot.encoding?.vector && vectorPlot(controller);
    this.#picture.element.hidden = !plot;
    if (plot) this.#picture.show(plot);
    const interval = champion.interval ? `, 95% interval ${intervalText(champion)}` : "";
    const program = robot.encoding?.program !== undefined;
    refill(
      this.#text,
      element(
        "pre",
        { className: program ? "" : "wraps" },
        program ? indented(controller) : controller,
      ),
      facts([
        ["Estimated fitness", plainFitness(champion.estimated_fitness, status) + interval],
        ["From", champion.basis],
      ]),
      ...(findings.length > 0 ? [element("h4", {}, "Unlike the model, the robot")] : []),
      element("ul", {}, ...findings.map((finding) => element("li", {}, finding))),
    );
  }
}
