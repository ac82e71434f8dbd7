import { block, card, element, facts, refill } from "./dom.js";
import { Figure } from "./figure.js";
import { figures, fitnessText, intervalText } from "./format.js";
import { outline, rectangle, write } from "./paint.js";
import { BLUE, GREEN, MUTED, ORANGE, faded } from "./styles.js";

// In the order of RunView.actions.
const SIGHTS = ["Box", "Wall", "Both", "Nothing"];
const ACTIONS = [
  { text: "↑ forward", colour: GREEN },
  { text: "← left", colour: BLUE },
  { text: "→ right", colour: ORANGE },
];
const LINE_LETTERS = 44;

/** @param {number[]} actions @returns {Plot} */
function rulesPlot(actions) {
  /** @type {Painter} */
  const over = (context, x, y) => {
    for (let section = 0; section < 9; ++section) {
      const [column, row] = [section % 3, 3 - Math.floor(section / 3)];
      const [left, right, top, bottom] = [
        x(column) + 2,
        x(column + 1) - 2,
        y(row) + 2,
        y(row - 1) - 2,
      ];
      outline(context, rectangle(left, top, right, bottom), { colour: "#d5dae1" }, "#fbfcfd");
      const step = (bottom - top - 4) / (SIGHTS.length + 1);
      const split = left + Math.max(50, 0.42 * (right - left));
      write(context, `Section ${section + 1}`, left + 6, top + 0.6 * step, { bold: true });
      SIGHTS.forEach((sight, i) => {
        const { text, colour } = ACTIONS[actions[section * SIGHTS.length + i]];
        const middle = top + (i + 1.55) * step;
        const chip = rectangle(split, middle - 0.43 * step, right - 4, middle + 0.43 * step);
        outline(context, chip, { colour, width: 0 }, faded(colour, 0.2));
        write(context, sight, left + 6, middle, { colour: MUTED });
        const roomy = right - split > 64;
        write(context, roomy ? text : text.replace("forward", "fwd"), split + 5, middle);
      });
    }
  };
  const axis = { title: "", min: 0, max: 3 };
  const caption = "What the robot does in each section of the arena, by what its sonars see.";
  return { x: axis, y: axis, series: [], bare: true, over, caption };
}

/** A lane for each servo. @param {Gait} gait @returns {Plot} */
function gaitPlot({ commands, seconds, servos, range }) {
  const lanes = Array.from({ length: servos }, (_, servo) => {
    const own = commands.filter((command) => command.servo === servo);
    let degrees = own.at(-1)?.degrees ?? 0;
    const at = (/** @type {number} */ time) => ({
      x: 1000 * time,
      y: servo - (0.4 * degrees) / range,
      note: `Servo ${servo}: ${figures(degrees)}° at ${figures(1000 * time)} ms`,
    });
    const points = [at(0)];
    for (const start of [0, seconds]) {
      for (const command of own) {
        points.push(at(start + command.seconds));
        degrees = command.degrees;
        points.push(at(start + command.seconds));
      }
    }
    return { colour: own.length > 0 ? BLUE : MUTED, points: [...points, at(2 * seconds)] };
  });
  return {
    x: { title: "Time (ms)", min: 0, max: 2000 * seconds },
    y: {
      title: `Angle asked for (±${range}° in each lane)`,
      names: lanes.map((_, i) => `Servo ${i}`),
    },
    series: lanes,
    marks: [
      { label: "The program starts again", colour: MUTED, dash: [3, 3], at: [[1000 * seconds]] },
    ],
    caption: `Two executions, of ${figures(1000 * seconds)} ms each.`,
  };
}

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
  #picture;
  elements;

  /** @param {RunView} run */
  constructor({ arena, robot }) {
    const title = arena ? "Rules" : robot.encoding?.program ? "Gait" : "Values";
    this.#picture = new Figure(title, { height: 360 });
    this.elements = [this.#picture.element, card("Controller", this.#text)];
  }

  /** @param {RunView} run */
  update({ status: { champion }, actions, gait, robot }) {
    if (!champion?.controller) {
      this.#picture.element.hidden = true;
      refill(this.#text, block("empty", "There is no champion until a generation has been rated."));
      return;
    }
    const { controller, findings } = champion;
    const plot =
      (actions.length > 0 && rulesPlot(actions)) ||
      (gait && gaitPlot(gait)) ||
      (robot.encoding?.vector && vectorPlot(controller));
    this.#picture.element.hidden = !plot;
    if (plot) this.#picture.show(plot);
    const interval = champion.interval ? ` (95% interval ${intervalText(champion)})` : "";
    const program = robot.encoding?.program !== undefined;
    refill(
      this.#text,
      element(
        "pre",
        { className: program ? "" : "wraps" },
        program ? indented(controller) : controller,
      ),
      facts([
        ["Estimated fitness", fitnessText(champion.estimated_fitness) + interval],
        ["From", champion.basis],
      ]),
      ...(findings.length > 0 ? [element("h4", {}, "Unlike the model, the robot")] : []),
      element("ul", {}, ...findings.map((finding) => element("li", {}, finding))),
    );
  }
}
