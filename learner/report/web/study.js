// A study: Figures 5 and 6 of Parker and O'Connor where it has curves, and its tables.
import { block, card, element, facts, listing, section, table } from "./dom.js";
import { Figure } from "./figure.js";
import { count, counted, duration, figures, fitnessAxis, words } from "./format.js";
import { greatest, grouped, least } from "./series.js";
import { BLUE, markedStyle } from "./styles.js";

/** @typedef {{generation: number, trials: number, fitness: number, deviation: number}} CurvePoint */
/** @typedef {{gap: string, label: string, runs: number, style: Style, points: CurvePoint[]}} Curve */

const MEANS = "The mean over seeds on the simulated robot, with its 95% interval.";

/** An arm's label, with its budget if it has several. @param {StudyView} study
 * @param {{arm: string, gap: string, budget_minutes: number}} row */
function labelOf(study, { arm, gap, budget_minutes: minutes }) {
  const budgets = study.rows.filter((row) => row.arm === arm && row.gap === gap).length;
  return budgets > 1 ? `${arm}, ${duration(minutes * 60)}` : arm;
}

/** Labels hold no commas or quotes, so curves.csv needs no more than this. @param {StudyView} study
 * @returns {Curve[]} */
function curvesOf(study) {
  const [heading, ...lines] = study.curves_csv.trim().split("\n");
  const names = heading.split(",");
  const records = lines.map((line) =>
    Object.fromEntries(line.split(",").map((value, i) => [names[i], value])),
  );
  const labels = new Map();
  return grouped(records, (item) => `${item.arm},${item.gap},${item.budget_minutes}`).map(
    (rows) => {
      const { arm, gap, budget_minutes: minutes, runs } = rows[0];
      const label = labelOf(study, { arm, gap, budget_minutes: Number(minutes) });
      if (!labels.has(label)) labels.set(label, labels.size);
      const points = rows.map((row) => ({
        generation: Number(row.generation),
        trials: Number(row.robot_trials),
        fitness: Number(row.true_fitness),
        deviation: Number(row.standard_deviation),
      }));
      return { gap, label, runs: Number(runs), style: markedStyle(labels.get(label)), points };
    },
  );
}

/** Two arms that differ only in their budget are the same runs, one cut short. Keeps whichever
 * `merit` prefers. @param {Curve[]} curves @param {(curve: Curve) => number} merit */
function withoutTwins(curves, merit) {
  /** @param {Curve} a @param {Curve} b */
  const twins = (a, b) => {
    const others = new Map(b.points.map((point) => [point.generation, point]));
    const shared = a.points.filter((point) => others.has(point.generation));
    const same = (/** @type {CurvePoint} */ point) =>
      JSON.stringify(point) === JSON.stringify(others.get(point.generation));
    return shared.length > 1 && shared.every(same);
  };
  return curves.filter((a) => !curves.some((b) => merit(b) > merit(a) && twins(a, b)));
}

/** @param {World} world @param {Curve[]} curves @param {"generation" | "trials"} key
 * @param {string} title @param {number} end @returns {Plot} */
function curvesPlot(world, curves, key, title, end) {
  const runs = [...new Set(curves.map((curve) => count(curve.runs)))].join(" or ");
  const series = curves.map(({ label, style, points }, i) => {
    const offset = 0.005 * end * (i - (curves.length - 1) / 2);
    const bar = (/** @type {CurvePoint} */ { fitness: y, deviation, [key]: x }) => ({
      x: x + offset,
      y,
      low: y - deviation,
      high: y + deviation,
      note: `${label}: ${figures(y)} ± ${figures(deviation, 2)} at ${count(x)}`,
    });
    return { label, ...style, points: points.filter((point) => point[key] <= end).map(bar) };
  });
  return {
    x: { title, whole: true, min: 0, max: 1.03 * end },
    y: fitnessAxis(world, "True fitness"),
    series,
    caption: `Each generation's best controller on the simulated robot: the mean and standard deviation of ${runs} runs. Series are set slightly apart.`,
  };
}

/** @param {World} world @param {StudyRow[][]} arms @returns {Plot} */
function budgetsPlot(world, arms) {
  const series = arms.map((rows, i) => ({
    label: rows[0].arm,
    ...markedStyle(i),
    points: rows.map(
      ({ budget_minutes: x, true_fitness: { value: y = NaN, margin = 0 } = {} }) => ({
        x,
        y,
        low: y - margin,
        high: y + margin,
      }),
    ),
  }));
  const budgets = arms.flat().map((row) => row.budget_minutes);
  const range = { min: least(budgets) / 1.3, max: greatest(budgets) * 1.3 };
  return {
    x: { title: "Robot time allowed (min)", logarithmic: true, ...range },
    y: fitnessAxis(world, "True fitness"),
    series,
    caption: MEANS,
  };
}

/** @param {StudyView} study @param {StudyRow[]} rows Of one gap. @returns {[string, Plot][]} */
function gapPlots(study, rows) {
  const curves = curvesOf(study).filter(({ gap }) => gap === rows[0].gap);
  /** @param {Curve} curve */
  const last = ({ points }) => points[points.length - 1];
  /** @type {[string, Plot][]} */
  const plots = [];
  if (curves.length > 0) {
    const end = greatest(curves.map((curve) => last(curve).generation));
    const longest = withoutTwins(curves, (curve) => last(curve).generation);
    const plot = curvesPlot(study.world, longest, "generation", "Generation", end);
    plots.push(["True fitness by generation", plot]);
  }
  const onRobot = curves.filter((curve) => last(curve).trials > 0);
  if (onRobot.length > 0) {
    // As far as all of them go, so that they are compared on equal terms.
    const end = least(onRobot.map((curve) => last(curve).trials));
    const finest = withoutTwins(
      onRobot,
      ({ points }) => points.filter((item) => item.trials <= end).length,
    );
    const plot = curvesPlot(study.world, finest, "trials", "Trials on the robot", end);
    plots.push(["True fitness by robot trials", plot]);
  }
  const arms = grouped(
    rows.filter((row) => row.true_fitness && row.budget_minutes > 0),
    (row) => row.arm,
  );
  if (arms.some((budgets) => budgets.length > 2)) {
    plots.push(["True fitness by budget", budgetsPlot(study.world, arms)]);
  }
  const points = rows.flatMap(({ true_fitness: fitness }, y) => {
    if (!fitness) return [];
    const { value: x, margin = 0 } = fitness;
    return [
      { x, y, low: x - margin, high: x + margin, note: `${figures(x)} ± ${figures(margin, 2)}` },
    ];
  });
  const details = rows.map((row) =>
    row.true_fitness ? counted(row.runs, "run") : "budget too small",
  );
  plots.push([
    "Champions",
    {
      x: fitnessAxis(study.world, "True fitness"),
      y: { title: "", names: rows.map((row) => labelOf(study, row)), details },
      series: [{ colour: BLUE, width: 0, marker: "circle", points }],
      caption: MEANS,
    },
  ]);
  return plots;
}

/** @param {string} markdown As `punctuate study` prints it: a remark, then titles and tables. */
function tableCards(markdown) {
  const [remark, ...parts] = markdown.trim().split("\n\n");
  const cellsOf = (/** @type {string} */ line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim());
  return parts.flatMap((part, i) => {
    if (i % 2 === 0) return [];
    const [heading, , ...rows] = part.split("\n").map(cellsOf);
    const made = card(
      parts[i - 1],
      table(heading, rows),
      element("p", { className: "remark" }, remark),
    );
    return [Object.assign(made, { className: "card wide" })];
  });
}

/** @param {HTMLElement} parent On the page. @param {StudyView} study */
export function showStudy(parent, study) {
  const runs = counted(
    study.rows.reduce((sum, row) => sum + row.runs, 0),
    "run",
  );
  const about = `${words(study.world.task)}: ${counted(study.arms.length, "arm")}, ${runs} on simulated robots`;
  parent.append(block("title", element("h1", {}, study.name), element("p", {}, about)));
  for (const rows of grouped(study.rows, (row) => row.gap)) {
    const plots = gapPlots(study, rows);
    const cards = plots.map(
      ([title], i) =>
        new Figure(title, { height: 360, wide: i === plots.length - 1 && i % 2 === 0 }),
    );
    parent.append(section(`Gap ${rows[0].gap}`, ...cards.map((item) => item.element)));
    plots.forEach(([, plot], i) => cards[i].show(plot));
  }
  const seeds = `${study.first_seed} to ${Number(study.first_seed) + study.seeds - 1}`;
  const provenance = card(
    "How to repeat it",
    facts([
      ["Seeds", seeds],
      ["Punctuate version", study.version],
    ]),
    listing("The study", study.study_yaml),
    ...study.arms.map((arm) =>
      listing(`Resolved configuration of ${arm.label}`, arm.experiment_yaml),
    ),
  );
  provenance.classList.add("wide");
  parent.append(section("Tables", ...tableCards(study.tables)), section("Study", provenance));
}
