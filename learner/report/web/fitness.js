// How the search went, and how well the model knew the robot.
import { chooser } from "./dom.js";
import { changeMarks, retestSeries, timedTrials } from "./events.js";
import { Figure } from "./figure.js";
import { counted, figures, fitnessAxis, sampleNote, timeUnit, words } from "./format.js";
import { average, greatest, grouped, least, pointsOf } from "./series.js";
import { BLUE, CORRECTED, MODEL, MUTED, ROBOT, VERMILION, faded } from "./styles.js";

/** @typedef {keyof FitnessSummary} Statistic */

const PUNCTUATION = { label: "Punctuation", colour: "#c3cad3" };
const TREND_BINS = 10;

/**
 * Each punctuation: the generation that it followed, the robot time at its end, and the fitness
 * that the robot gave the search's controllers.
 * @param {RunView} run
 */
function visitsOf(run) {
  let seconds = 0;
  let passed = 0;
  return grouped(timedTrials(run), (trial) => trial.punctuation).flatMap((visit) => {
    const began = seconds;
    seconds = visit[visit.length - 1].end_seconds;
    while (run.generations[passed]?.robot_seconds < (began + seconds) / 2) ++passed;
    const values = visit.flatMap((trial) =>
      trial.reference === undefined && !trial.retest ? (trial.robot_fitness ?? []) : [],
    );
    const number = run.generations[passed - 1]?.number ?? 0;
    return values.length > 0 ? [{ number, robot_seconds: seconds, values }] : [];
  });
}

/** The generations that ran on the robot, or else the visits between generations. Visits at one
 * place along the axis are pooled.
 * @param {RunView} run @param {(generation: Generation) => number} xOf @returns {Generation[]} */
export function robotRatings(run, xOf) {
  const rated = run.generations.filter((generation) => generation.robot);
  if (rated.length > 0) return rated;
  return grouped(visitsOf(run), xOf).map((visits) => {
    const values = visits.flatMap((visit) => visit.values);
    const best = (run.robot.minimise ? least : greatest)(values);
    return { ...visits[0], robot: { mean: average(values), best } };
  });
}

/** The last generation before each rise in robot time. @param {Generation[]} generations */
function lastAtEachTime(generations) {
  return generations.filter((item, i) => item.robot_seconds !== generations[i + 1]?.robot_seconds);
}

/** @param {RunView} run @param {Generation[]} generations @param {Statistic} statistic
 * @param {(generation: Generation) => number} xOf @returns {Omit<Plot, "x">} */
function fitnessCurves(run, generations, statistic, xOf, stepped = false) {
  const robot = pointsOf(robotRatings(run, xOf), xOf, (item) => item.robot?.[statistic]);
  const model = pointsOf(generations, xOf, (item) => item.model?.[statistic]);
  const corrected = pointsOf(generations, xOf, (item) => item.corrected?.[statistic]);
  // With no model, every generation is on the robot, and none is a punctuation.
  const alone = model.length === 0;
  return {
    y: fitnessAxis(run.robot),
    series: [
      {
        label: "Robot",
        ...(alone || robot.length > 80 ? { colour: ROBOT.colour } : ROBOT),
        points: robot,
      },
      { label: "Corrected", ...CORRECTED, points: corrected, stepped },
      { label: "Model", ...MODEL, points: model, stepped },
    ],
    marks: alone ? [] : [{ ...PUNCTUATION, at: robot.map(({ x }) => [x]) }],
  };
}

/** @param {RunView} run @param {Statistic} statistic @returns {Plot | string} */
function byGeneration(run, statistic) {
  const { generations } = run;
  if (generations.length === 0) return "No generation has been recorded yet.";
  return {
    x: {
      title: "Generation",
      whole: true,
      min: 0,
      max: generations[generations.length - 1].number,
    },
    ...fitnessCurves(run, generations, statistic, (item) => item.number),
    caption: `The ${statistic} of each generation, and of the robot's trials at each punctuation. ${sampleNote(generations, run.status.generation, "generation")}`,
  };
}

/** @param {RunView} run @param {Statistic} statistic @returns {Plot | string} */
function byRobotTime(run, statistic) {
  const used = run.status.robot_seconds_used;
  if (used === 0) return "No robot time has been used.";
  const unit = timeUnit(used);
  const xOf = (/** @type {Generation} */ item) => item.robot_seconds / unit.seconds;
  // The last generation still stands while the robot goes on.
  const standing = run.generations.slice(-1).map((last) => ({ ...last, robot_seconds: used }));
  const generations = lastAtEachTime([...run.generations, ...standing]);
  const { y, series, marks = [] } = fitnessCurves(run, generations, statistic, xOf, true);
  return {
    x: { title: `Robot time (${unit.name})`, min: 0 },
    y,
    series: [...series, retestSeries(run, (trial) => trial.end_seconds / unit.seconds)],
    marks: [...marks, changeMarks(run, unit.seconds)],
    caption: `The ${statistic} of the newest generation at each robot time. ${sampleNote(run.trials, run.last_trial, "trial")}`,
  };
}

export class FitnessPanel {
  /** @type {RunView | undefined} */
  #run;
  #statistic = chooser("Statistic", ["Mean", "Best"], () => this.#run && this.update(this.#run));
  #generations = new Figure("Fitness by generation", { controls: [this.#statistic] });
  #time = new Figure("Fitness by robot time");
  elements = [this.#generations.element, this.#time.element];

  /** @param {RunView} run */
  update(run) {
    this.#run = run;
    const statistic = this.#statistic.selectedIndex === 0 ? "mean" : "best";
    this.#generations.show(byGeneration(run, statistic));
    this.#time.show(byRobotTime(run, statistic));
  }
}

/** With a margin. @param {number[]} values */
function rangeOf(values) {
  const [low, high] = [least(values), greatest(values)];
  const span = high - low || 1;
  return { min: low - 0.07 * span, max: low + 1.07 * span };
}

/** @param {RunView} run @returns {Plot | string} */
export function agreementPlot(run) {
  const pairs = run.trials.flatMap(({ model_fitness: x, robot_fitness: y, id }) =>
    x === undefined || y === undefined ? [] : [{ x, y, id }],
  );
  if (pairs.length === 0) return "No trial has been rated by both the model and the robot.";
  const places = grouped(pairs, ({ x, y }) => `${x} ${y}`);
  const most = greatest(places.map((trials) => trials.length));
  const smallest = places.length > 300 ? 2 : 4;
  const trials = places.map(({ 0: { x, y, id }, length }) => ({
    x,
    y,
    radius: Math.max(smallest, Math.min(smallest * Math.sqrt(most), 14) * Math.sqrt(length / most)),
    note: `${length > 1 ? counted(length, "trial") : `Trial ${id}`}: predicted ${figures(x)}, measured ${figures(y)}`,
  }));
  const all = pairs.flatMap(({ x, y }) => [x, y]);
  // Single successes lie far above any prediction, and would crowd those into a corner.
  const [across, up] = run.robot.binary_score
    ? [rangeOf([0, ...pairs.map(({ x }) => x)]), rangeOf([0, ...all])]
    : [rangeOf(all), rangeOf(all)];
  const binOf = (/** @type {Point} */ { x }) =>
    Math.floor(((x - across.min) / (across.max - across.min)) * TREND_BINS);
  const trend = grouped(pairs, binOf)
    .filter((bin) => bin.length > 2)
    .map((bin) => ({ x: average(bin.map(({ x }) => x)), y: average(bin.map(({ y }) => y)) }))
    .sort((a, b) => a.x - b.x);
  const agreement = [across.min, across.max].map((x) => ({ x, y: x }));
  return {
    x: { title: fitnessAxis(run.robot, "Predicted").title, ...across },
    y: { title: fitnessAxis(run.robot, "Measured").title, ...up },
    series: [
      { label: "Mean of similar trials", colour: VERMILION, marker: "rect", points: trend },
      { label: "Trials", colour: faded(BLUE, 0.45), width: 0, marker: "circle", points: trials },
      { label: "Agreement", colour: MUTED, width: 1, dash: [4, 4], points: agreement },
    ],
    caption: `Each trial on the robot, against what the model expected before it. ${most > 1 ? "A larger circle is more trials. " : ""}${sampleNote(run.trials, run.last_trial, "trial")}`,
  };
}

/** @param {Champion | undefined} champion @returns {Plot | string} */
export function parametersPlot(champion) {
  const shiftOf = (/** @type {FittedParameter} */ item) =>
    (item.mean - item.modelled) / item.prior_deviation;
  const parameters = (champion?.parameters ?? [])
    .filter((item) => item.prior_deviation > 0)
    .sort((a, b) => Math.abs(shiftOf(b)) - Math.abs(shiftOf(a)));
  if (parameters.length === 0) return "The model has not been fitted to the robot.";
  const details = parameters.map(
    (item) => `${figures(item.modelled, 2)} → ${figures(item.mean, 2)} ${item.unit}`,
  );
  const points = parameters.map((item, y) => {
    const [x, margin] = [shiftOf(item), (1.96 * item.deviation) / item.prior_deviation];
    return { x, y, low: x - margin, high: x + margin, note: details[y] };
  });
  return {
    x: { title: "Shift (prior standard deviations)", fromZero: true },
    y: { title: "", names: parameters.map((item) => words(item.name)), details },
    series: [{ colour: BLUE, width: 0, marker: "circle", points }],
    marks: [{ colour: MUTED, at: [[0]] }],
    caption: "How far the robot's data moved each parameter from the model, with 95% intervals.",
  };
}
