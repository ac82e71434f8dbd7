// Several runs side by side.
import { block, card, element, section, table } from "./dom.js";
import { Figure } from "./figure.js";
import { robotRatings } from "./fitness.js";
import {
  count,
  duration,
  plainFitness,
  fitnessAxis,
  intervalText,
  timeUnit,
  words,
} from "./format.js";
import { greatest, grouped, least, pointsOf } from "./series.js";
import { stateText } from "./status.js";
import { BLUE, INK, lineStyle, markedStyle } from "./styles.js";

/** @typedef {{name: string, run: RunView}} NamedRun */

/** @param {NamedRun[]} runs */
function overviewTable(runs) {
  const heading = ["Run", "Strategy", "Robot", "Seed", "State", "Robot time", "Trials"];
  const rows = runs.map(({ name, run: { status, robot, seed, true_fitness: truth } }) => [
    name,
    status.strategy,
    robot.name,
    seed,
    stateText(status.state),
    duration(status.robot_seconds_used),
    count(status.robot_trials),
    status.champion?.controller ? plainFitness(status.champion.estimated_fitness, status) : "",
    status.champion ? intervalText(status.champion) : "",
    truth === undefined ? "" : plainFitness(truth, status),
  ]);
  return table([...heading, "Estimate", "95% interval", "True fitness"], rows);
}

/** @param {NamedRun[]} runs */
function differencesCard(runs) {
  const rows = Object.keys(runs[0].run.options)
    .sort()
    .map((option) => [option, ...runs.map(({ run }) => run.options[option])])
    .filter(([, ...values]) => new Set(values).size > 1)
    .map((cells) =>
      cells.map((text) => (text.length > 300 ? `${text.slice(0, 300)}…` : text || '""')),
    );
  const heading = ["Option", ...runs.map(({ name }) => name)];
  return card(
    "Options that differ",
    rows.length > 0 ? table(heading, rows) : "None: these runs have the same options.",
  );
}

/** @param {NamedRun[]} runs Of one task. @returns {[string, Plot | string][]} */
function comparisonPlots(runs) {
  const world = runs[0].run.robot;
  const times = runs.map(({ run }) => run.status.robot_seconds_used).filter(Boolean);
  const unit = timeUnit(least(times));
  const scale = greatest(times) > 10 * least(times) ? { logarithmic: true } : { min: 0 };
  const searched = runs.map(({ name, run }, i) => ({
    label: name,
    ...lineStyle(i),
    points: pointsOf(
      run.generations,
      (item) => item.number,
      (item) => (item.model ?? item.robot)?.mean,
    ),
  }));
  const measured = runs.map(({ name, run }, i) => {
    const xOf = (/** @type {Generation} */ item) => item.robot_seconds / unit.seconds;
    const points = pointsOf(robotRatings(run, xOf), xOf, (item) => item.robot?.mean);
    return { label: name, ...(points.length > 40 ? lineStyle : markedStyle)(i), points };
  });
  const estimates = runs.flatMap(({ run: { status } }, y) =>
    status.champion?.controller
      ? [{ x: status.champion.estimated_fitness, y, ...status.champion.interval }]
      : [],
  );
  const truths = runs.flatMap(({ run: { true_fitness: x } }, y) =>
    x === undefined ? [] : [{ x, y }],
  );
  return [
    [
      "Fitness by generation",
      {
        x: { title: "Generation", whole: true, min: 0 },
        y: fitnessAxis(world),
        series: searched,
        caption: "The mean of each generation on the model, or on the robot for a run without one.",
      },
    ],
    [
      "Robot fitness by robot time",
      measured.some(({ points }) => points.length > 0)
        ? {
            x: { title: `Robot time (${unit.name})`, ...scale },
            y: fitnessAxis(world),
            series: measured,
            caption: "The mean of each visit to the robot.",
          }
        : "None of these runs has used the robot.",
    ],
    [
      "Champions",
      {
        x: fitnessAxis(world),
        y: { title: "", names: runs.map(({ name }) => name) },
        series: [
          { label: "True (simulated)", colour: INK, width: 0, marker: "rectRot", points: truths },
          {
            label: "Estimate, 95% interval",
            colour: BLUE,
            width: 0,
            marker: "circle",
            points: estimates,
          },
        ],
      },
    ],
  ];
}

/** @param {HTMLElement} parent On the page. @param {NamedRun[]} runs */
export function showComparison(parent, runs) {
  const overview = [card("Runs", overviewTable(runs)), differencesCard(runs)];
  for (const each of overview) each.classList.add("wide");
  parent.append(
    block("title", element("h1", {}, `${runs.length} runs`)),
    block("cards", ...overview),
  );
  const searches = runs.filter(({ run }) => run.generations.length > 0);
  for (const ofTask of grouped(searches, ({ run }) => run.robot.task)) {
    if (ofTask.length < 2) continue;
    const plots = comparisonPlots(ofTask);
    const cards = plots.map(([title], i) => new Figure(title, { wide: i === 2 }));
    const task = words(ofTask[0].run.robot.task);
    parent.appendChild(section(task, ...cards.map((item) => item.element))).dataset.subject = task;
    plots.forEach(([, plot], i) => cards[i].show(plot));
  }
}
