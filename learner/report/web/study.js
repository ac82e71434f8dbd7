// A study: Figures 5 and 6 of Parker and O'Connor where it has curves, and its tables.
import { block, card, element, facts, listing, section, table } from "./dom.js";
import { Figure } from "./figure.js";
import { count, counted, duration, figures, fitnessAxis, words } from "./format.js";
import { greatest, grouped, least } from "./series.js";
import { BLUE, markedStyle } from "./styles.js";

/** @typedef {{generation: number, trials: number, fitness: number, deviation: number}} CurvePoint */
/** @typedef {{label: string, runs: number, style: Style, points: CurvePoint[]}} Curve */

const MEANS = "The mean over seeds on the simulated robot, with its 95% interval.";

/** An arm's label, with its budget if it has several. @param {StudyRow[]} rows Of one place.
 * @param {{arm: string, budget_minutes: number}} row */
function labelOf(rows, { arm, budget_minutes: minutes }) {
  const budgets = rows.filter((row) => row.arm === arm).length;
  return budgets > 1 ? `${arm}, ${duration(minutes * 60)}` : arm;
}

/** The world and the gap. @param {{world?: string, gap?: string}} item */
function placeOf({ world = "", gap }) {
  return `${world},${gap}`;
}

/** The lines of curves.csv for the place of `rows`, by series. Labels hold no commas or quotes, and
 * the page gets no champion's text. @param {StudyView} study @param {StudyRow[]} rows */
function curveLines(study, rows) {
  const [heading, ...lines] = study.curves_csv.trim().split("\n");
  const names = heading.split(",");
  const records = lines.map((line) =>
    Object.fromEntries(line.split(",").map((value, i) => [names[i], value])),
  );
  const here = records.filter((item) => placeOf(item) === placeOf(rows[0]));
  return grouped(here, (item) => `${item.arm},${item.budget_minutes}`).map((items) => ({
    label: labelOf(rows, { arm: items[0].arm, budget_minutes: Number(items[0].budget_minutes) }),
    generations: items.filter((item) => item.generation),
    champions: items.filter((item) => item.seed),
  }));
}

/** @param {ReturnType<typeof curveLines>} lines @returns {Curve[]} */
function curvesOf(lines) {
  const measured = lines.filter(({ generations }) => generations.length > 0);
  return measured.map(({ label, generations }, i) => {
    const points = generations.map((row) => ({
      generation: Number(row.generation),
      trials: Number(row.robot_trials),
      fitness: Number(row.true_fitness),
      deviation: Number(row.standard_deviation),
    }));
    return { label, runs: Number(generations[0].runs), style: markedStyle(i), points };
  });
}

/** @param {World} world @param {ReturnType<typeof curveLines>} lines @returns {Plot} */
function championsPlot(world, lines) {
  const series = lines.map(({ label, champions }, i) => {
    const runs = grouped(champions, (item) => item.seed).map((run) => run.reverse());
    const episodes = [...new Set(champions.map((item) => Number(item.robot_episodes)))];
    const points = episodes
      .sort((a, b) => a - b)
      .flatMap((x) => {
        const latest = runs.map((run) => run.find((item) => Number(item.robot_episodes) <= x));
        if (latest.includes(undefined)) return [];
        const total = latest.reduce((sum, item) => sum + Number(item?.true_fitness), 0);
        return [{ x, y: total / runs.length }];
      });
    return { label, ...markedStyle(i), points };
  });
  return {
    x: { title: "Robot episodes", whole: true, min: 0 },
    y: fitnessAxis(world, "True fitness"),
    series,
    caption: "The mean over seeds of each run's latest champion, on the simulated robot.",
  };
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

/** @param {StudyView} study @param {StudyRow[]} rows Of one place. @returns {[string, Plot][]} */
function placePlots(study, rows) {
  const world = study.worlds.find(({ label }) => label === rows[0].world)?.robot ?? study.world;
  const lines = curveLines(study, rows);
  const curves = curvesOf(lines);
  /** @param {Curve} curve */
  const last = ({ points }) => points[points.length - 1];
  /** @type {[string, Plot][]} */
  const plots = [];
  if (curves.length > 0) {
    const end = greatest(curves.map((curve) => last(curve).generation));
    const longest = withoutTwins(curves, (curve) => last(curve).generation);
    const plot = curvesPlot(world, longest, "generation", "Generation", end);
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
    const plot = curvesPlot(world, finest, "trials", "Trials on the robot", end);
    plots.push(["True fitness by robot trials", plot]);
  }
  const followed = lines.filter(({ champions }) => champions.length > 0);
  if (followed.length > 0) {
    plots.push(["True fitness by robot episodes", championsPlot(world, followed)]);
  }
  const arms = grouped(
    rows.filter((row) => row.true_fitness && row.budget_minutes > 0),
    (row) => row.arm,
  );
  if (arms.some((budgets) => budgets.length > 2)) {
    plots.push(["True fitness by budget", budgetsPlot(world, arms)]);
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
      x: fitnessAxis(world, "True fitness"),
      y: { title: "", names: rows.map((row) => labelOf(rows, row)), details },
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
    const made = card(parts[i - 1], table(heading, rows));
    if (part.includes("±")) made.append(element("p", { className: "remark" }, remark));
    return [Object.assign(made, { className: "card wide" })];
  });
}

/** @param {HTMLElement} parent On the page. @param {StudyView} study */
export function showStudy(parent, study) {
  const runs = counted(
    study.rows.reduce((sum, row) => sum + row.runs, 0),
    "run",
  );
  const worlds = study.worlds.length;
  const subject = worlds > 1 ? counted(worlds, "world") : words(study.world.task);
  const about = `${subject}: ${counted(study.arms.length / (worlds || 1), "arm")}, ${runs} on simulated robots`;
  const manyGaps = study.rows.some((row) => row.gap !== study.rows[0].gap);
  parent.append(block("title", element("h1", {}, study.name), element("p", {}, about)));
  for (const rows of grouped(study.rows, placeOf)) {
    const plots = placePlots(study, rows);
    const cards = plots.map(
      ([title], i) =>
        new Figure(title, { height: 360, wide: i === plots.length - 1 && i % 2 === 0 }),
    );
    const { world, gap } = rows[0];
    const title = world ? `World ${world}${manyGaps ? `, gap ${gap}` : ""}` : `Gap ${gap}`;
    const place = parent.appendChild(section(title, ...cards.map((item) => item.element)));
    place.dataset.subject = `${study.name}: ${title}`;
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
