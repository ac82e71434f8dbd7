// Reference individuals: Dittrich, Skusa, Banzhaf and Kantschik, "Dynamical Properties of the
// Fitness Landscape of a GP Controlled Random Morphology Robot".
import { chooser, offer } from "./dom.js";
import { Figure } from "./figure.js";
import { fitnessAxis, quantityTitle, sampleNote, timeUnit, words } from "./format.js";
import { greatest, pointsOf, smoothed } from "./series.js";
import { BLUE, INK, MUTED, ORANGE, VERMILION, faded, lineStyle } from "./styles.js";

/** @typedef {(reading: Reading) => number} PlaceOf */

/** Chooses the robot whose readings are shown, and what they are measured by. */
export class ReadingsChoice {
  /** @param {() => void} onchange */
  constructor(onchange) {
    this.robot = chooser("Robot", [], onchange);
    this.measure = chooser("Measure", [], onchange);
    this.controls = [this.robot, this.measure];
  }

  /** @param {RunView} run */
  apply(run) {
    const robots = greatest(run.readings.map((reading) => reading.robot)) + 1;
    offer(
      this.robot,
      Array.from({ length: robots }, (_, i) => `Robot ${i + 1}`),
    );
    const gauge = run.robot.measurements.find((measurement) => measurement.gauge);
    const measures = [
      { name: "fitness", axis: fitnessAxis(run.robot) },
      ...(gauge ? [{ name: gauge.name, axis: { title: quantityTitle(gauge) } }] : []),
    ];
    // A count of successes says little in one round.
    if (run.robot.binary_score) measures.reverse();
    offer(
      this.measure,
      measures.map(({ name }) => words(name)),
    );
    const { name, axis } = measures[this.measure.selectedIndex];
    const readings = run.readings
      .filter((reading) => reading.robot === this.robot.selectedIndex)
      .map((reading) => (name === "fitness" ? reading : { ...reading, fitness: reading.gauge }));
    return {
      readings,
      axis,
      note: sampleNote(run.readings, run.readings.at(-1)?.number ?? 0, "round"),
    };
  }
}

/** @param {Reading[]} readings @param {PlaceOf} xOf @returns {Marks[]} */
export function readingMarks(readings, xOf) {
  /** @type {number[][]} */
  const gated = [];
  readings.forEach((reading, i) => {
    if (!reading.gate_shut) return;
    if (!readings[i - 1]?.gate_shut) gated.push([xOf(reading)]);
    gated[gated.length - 1][1] = xOf(readings[i + 1] ?? reading);
  });
  const restored = readings.filter((reading) => reading.restored).map((item) => [xOf(item)]);
  return [
    { label: "Gate shut", colour: faded(ORANGE, 0.25), at: gated },
    { label: "Relocated or recharged", colour: MUTED, dash: [3, 3], at: restored },
  ];
}

/** @param {Reading[]} readings @param {PlaceOf} xOf @returns {Series[]} */
export function referenceSeries(readings, xOf) {
  const references = Math.max(0, greatest(readings.map((reading) => reading.fitness.length)));
  return Array.from({ length: references }, (_, i) => ({
    label: `Reference ${i + 1}`,
    ...lineStyle(i),
    width: 1.5,
    points: pointsOf(readings, xOf, (reading) => reading.fitness[i]),
  }));
}

/** The two halves of the paper's Figure 3. @param {RunView} run @returns {(Plot | string)[]} */
function relativePlots(run) {
  const trials = run.trials.filter((trial) => trial.reference === undefined);
  const reach = Math.max(2, Math.round(trials.length / 50));
  const curve = (/** @type {"robot_fitness" | "reference_fitness" | "relative_fitness"} */ name) =>
    smoothed(
      pointsOf(
        trials,
        (trial) => Number(trial.id),
        (trial) => trial[name],
      ),
      reach,
    );
  const relative = curve("relative_fitness");
  const x = { title: "Trial on the robot", whole: true, min: 0, max: Number(run.last_trial) };
  const caption = `A moving mean of ${2 * reach + 1} trials. ${sampleNote(run.trials, run.last_trial, "trial")}`;
  const fitness = [
    { label: "Evolved controllers", colour: INK, points: curve("robot_fitness") },
    { label: "Reference 1", colour: BLUE, dash: [7, 3], points: curve("reference_fitness") },
  ];
  return [
    trials.length === 0
      ? "Only references have run on the robot so far."
      : { x, y: fitnessAxis(run.robot), series: fitness, caption },
    relative.length === 0
      ? "Relative fitness needs a reference whose fitness is above 0."
      : {
          x,
          y: { title: "Fitness ÷ reference's fitness", fromZero: true },
          series: [{ colour: VERMILION, points: relative }],
          caption,
        },
  ];
}

export class ReferencePanel {
  /** @type {RunView | undefined} */
  #run;
  #choice = new ReadingsChoice(() => this.#run && this.update(this.#run));
  #readings = new Figure("Reference fitness", { controls: this.#choice.controls, wide: true });
  #relative = [new Figure("Smoothed fitness"), new Figure("Relative fitness")];
  elements = [this.#readings, ...this.#relative].map((figure) => figure.element);

  /** @param {RunView} run With at least one reading. */
  update(run) {
    this.#run = run;
    const { readings, axis, note } = this.#choice.apply(run);
    const unit = timeUnit(run.status.robot_seconds_used);
    /** @type {PlaceOf} */
    const xOf = (reading) => reading.robot_seconds / unit.seconds;
    this.#readings.show({
      x: { title: `Robot time (${unit.name})`, min: 0 },
      y: axis,
      series: referenceSeries(readings, xOf),
      marks: readingMarks(readings, xOf),
      caption: `The same controllers, run again and again. While the gate is shut, robot results select nothing. ${note}`,
    });
    relativePlots(run).forEach((plot, i) => this.#relative[i].show(plot));
  }
}
