// A run made only of readings: Figures 4 to 8 of Dittrich et al.
import { numberField } from "./dom.js";
import { Figure } from "./figure.js";
import { outline, rectangle, write } from "./paint.js";
import { ReadingsChoice, readingMarks, referenceSeries } from "./references.js";
import { axesAround } from "./scene.js";
import { grouped, pointsOf } from "./series.js";
import { BLUE, GREEN, INK, MUTED, SKY, VERMILION, faded, lineStyle } from "./styles.js";

const PATH_LABELS = 8;
// As in the paper's Figure 8.
const WINDOW_ROUNDS = 70;

/** @param {Reading} reading */
const roundOf = (reading) => Number(reading.number);

/** @param {Reading[]} readings @param {Axis} axis @param {Marks[]} marks
 * @returns {[Plot, Plot | string]} */
function landscapePlots(readings, axis, marks = []) {
  const [min, max] = [readings[0], readings[readings.length - 1]].map(roundOf);
  const x = { title: "Round of the references", whole: true, min, max: Math.max(max, min + 1) };
  const common = { x, marks: [...marks, ...readingMarks(readings, roundOf)] };
  const series = referenceSeries(readings, roundOf);
  /** @type {Series[]} */
  const differences = series.slice(1).map((_, i) => ({
    label: `Reference 1 − reference ${i + 2}`,
    ...(series.length > 2 ? lineStyle(i + 1) : { colour: INK }),
    width: 1.5,
    points: pointsOf(readings, roundOf, ({ fitness }) => fitness[0] - fitness[i + 1]),
  }));
  const zero = { colour: MUTED, width: 1, points: [x.min, x.max].map((at) => ({ x: at, y: 0 })) };
  const y = { title: axis.title.replace(/^[^(]*/, "Difference ") };
  return [
    { ...common, y: axis, series },
    differences.length > 0
      ? { ...common, y, series: [...differences, zero] }
      : "A difference needs two references.",
  ];
}

/** @param {Leg[]} legs @returns {Plot | string} */
function pathPlot(legs) {
  if (legs.length === 0) return "The robot's position is not known for these rounds.";
  const pointsAlong = (/** @type {Leg} */ leg) => leg.x.map((x, i) => ({ x, y: leg.y[i] }));
  let relocations = 0;
  const walks = grouped(legs, (leg) => (leg.restored ? ++relocations : relocations)).map((walk) =>
    walk.flatMap(pointsAlong),
  );
  const rounds = grouped(legs, (leg) => leg.reading).map(([leg]) => leg);
  const labelled = rounds.filter((_, i) => i % Math.ceil(rounds.length / PATH_LABELS) === 0);
  return {
    ...axesAround(walks.flat()),
    toScale: true,
    series: [
      {
        label: "Start",
        colour: GREEN,
        width: 0,
        marker: "rect",
        points: walks.map(([first]) => ({ ...first, radius: 6 })),
      },
      {
        label: "End",
        colour: VERMILION,
        width: 0,
        marker: "triangle",
        points: walks.map((walk) => ({ ...walk[walk.length - 1], radius: 6 })),
      },
      {
        colour: INK,
        width: 0,
        marker: "circle",
        points: labelled.map((leg) => pointsAlong(leg)[0]),
      },
      ...walks.map((points) => ({ colour: BLUE, points })),
    ],
    over: (context, x, y) => {
      // A robot that is stuck would pile its labels on each other.
      let [u, v] = [Infinity, Infinity];
      for (const leg of labelled) {
        if (Math.hypot(x(leg.x[0]) - u, y(leg.y[0]) - v) < 26) continue;
        [u, v] = [x(leg.x[0]), y(leg.y[0])];
        const backing = rectangle(u + 6, v - 17, u + 9 + 7 * leg.reading.length, v - 4);
        outline(context, backing, { colour: INK, width: 0 }, faded("#ffffff", 0.85));
        write(context, leg.reading, u + 7, v - 10, { bold: true });
      }
    },
    caption: "Seen from above, in the chosen window. The numbers are rounds.",
  };
}

export class LandscapePanel {
  /** @type {RunView | undefined} */
  #run;
  #chosen = false;
  #choice = new ReadingsChoice(() => this.#redraw());
  #from = numberField("From", () => this.#choose());
  #to = numberField("To", () => this.#choose());
  #whole = [
    new Figure("Fitness of the references", { controls: this.#choice.controls, wide: true }),
    new Figure("Differential fitness", { wide: true, height: 260 }),
  ];
  #window = [
    new Figure("Fitness in the window", { controls: [this.#from.label, this.#to.label] }),
    new Figure("Difference in the window"),
  ];
  #path = new Figure("Path in the window", { height: 400, wide: true });
  elements = [...this.#whole, ...this.#window, this.#path].map((figure) => figure.element);

  constructor() {
    for (const figure of this.#whole) {
      figure.onDrag((from, to) => {
        this.#from.input.valueAsNumber = Math.max(1, Math.round(from));
        this.#to.input.valueAsNumber = Math.round(to);
        this.#choose();
      });
    }
  }

  /** @param {RunView} run With at least one reading. */
  update(run) {
    this.#run = run;
    this.#redraw();
  }

  #choose() {
    this.#chosen = true;
    this.#redraw();
  }

  #redraw() {
    const run = /** @type {RunView} */ (this.#run);
    const { readings, axis, note } = this.#choice.apply(run);
    if (readings.length === 0) return;
    if (!this.#chosen) {
      // The first stretch that the robot walked undisturbed.
      const relocation = readings.findIndex((reading, i) => i > 0 && reading.restored);
      this.#from.input.value = readings[0].number;
      const rounds = Math.min(relocation > 0 ? relocation : readings.length, WINDOW_ROUNDS);
      this.#to.input.value = readings[rounds - 1].number;
    }
    const [from, to] = [this.#from.input.valueAsNumber, this.#to.input.valueAsNumber];
    const inside = readings.filter((reading) => from <= roundOf(reading) && roundOf(reading) <= to);
    const part = inside.length > 0 && inside.length < readings.length;
    const shade = { label: "Window", colour: faded(SKY, 0.16), at: part ? [[from, to]] : [] };
    const [fitness, difference] = landscapePlots(readings, axis, [shade]);
    this.#whole[0].show({
      ...fitness,
      caption: `Drag across the figure to choose a window. ${note}`,
    });
    this.#whole[1].show(difference);
    const none = "No round is in this window.";
    const enlarged = inside.length > 0 ? landscapePlots(inside, axis) : [none, none];
    enlarged.forEach((plot, i) => this.#window[i].show(plot));
    const rounds = new Set(inside.map((reading) => reading.number));
    this.#path.show(pathPlot(run.path.filter((leg) => rounds.has(leg.reading))));
  }
}
