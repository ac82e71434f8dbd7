// Whether the robot time is paying: the champion's estimate as the robot's data came in.
import { changeMarks, retestSeries, timedTrials } from "./events.js";
import { figures, fitnessAxis, sampleNote, timeUnit } from "./format.js";
import { smoothed } from "./series.js";
import { BLUE, INK, MUTED, faded } from "./styles.js";

const MOVING_MEAN_REACH = 7;

/** Each estimate holds until the next. @param {RunView} run @param {number} unit In seconds.
 * @returns {Series[]} */
function estimateSeries({ champions, status }, unit) {
  const now = { champion: status.champion, robot_seconds: status.robot_seconds_used };
  const points = [...champions, ...(status.champion?.controller ? [now] : [])].map(
    ({ champion, robot_seconds: seconds }) => ({
      x: seconds / unit,
      y: champion?.estimated_fitness ?? 0,
      ...champion?.interval,
    }),
  );
  const label = `Champion's estimate${points.some((point) => "low" in point) ? ", 95% interval" : ""}`;
  const latest = { colour: BLUE, width: 0, points: points.slice(-1) };
  if (new Set(points.map(({ x }) => x)).size < 2) return [{ ...latest, label, marker: "circle" }];
  return [{ label, colour: BLUE, width: 2.5, stepped: true, band: true, points }];
}

/** @param {RunView} run @param {number} unit In seconds. @returns {Series[]} */
function scoreSeries(run, unit) {
  const trials = timedTrials(run).filter((item) => item.reference === undefined && !item.retest);
  const radius = trials.length > 300 ? 1.5 : 2.5;
  const points = trials.flatMap(({ id, end_seconds: seconds, robot_fitness: y }) =>
    y === undefined ? [] : [{ x: seconds / unit, y, radius, note: `Trial ${id}: ${figures(y)}` }],
  );
  const single = trials.every((trial) => trial.episodes_scored <= 1);
  const label = single ? "Robot episodes" : "Robot trials";
  /** @type {Series} */
  const scores = { label, colour: faded(INK, 0.45), width: 0, marker: "circle", points };
  // Successes and failures say little one at a time.
  if (!run.robot.binary_score || points.length <= 2 * MOVING_MEAN_REACH) return [scores];
  const reach = Math.max(MOVING_MEAN_REACH, Math.round(points.length / 50));
  const mean = smoothed(points, reach).slice(reach, -reach);
  return [
    scores,
    { label: `Moving mean of ${2 * reach + 1}`, colour: INK, width: 1, points: mean },
  ];
}

/** @param {RunView} run @param {number} unit In seconds. @returns {Series} */
function noRobotSeries({ no_robot: levels, status }, unit) {
  const end = levels
    .slice(-1)
    .map((last) => ({ ...last, from_seconds: status.robot_seconds_used }));
  const points = [...levels, ...end].map(({ from_seconds: seconds, fitness: y, basis }) => ({
    x: seconds / unit,
    y,
    note: `No robot: ${figures(y)}, from ${basis}`,
  }));
  return { label: "No robot", colour: MUTED, dash: [6, 4], stepped: true, points };
}

/** @param {RunView} run @returns {Plot | string} */
export function progressPlot(run) {
  const used = run.status.robot_seconds_used;
  if (used === 0) return "No robot time has been used.";
  const unit = timeUnit(used);
  const bases = [...new Set(run.no_robot.map(({ basis }) => basis))].join(", and then from ");
  const noRobot = `It starts as the model's own claim for the first champion, from a short search. "No robot" is what that controller is worth, from ${bases}.`;
  return {
    x: { title: `Robot time (${unit.name})`, min: 0, max: (1.02 * used) / unit.seconds },
    y: fitnessAxis(run.robot),
    series: [
      retestSeries(run, (trial) => trial.end_seconds / unit.seconds),
      ...estimateSeries(run, unit.seconds),
      noRobotSeries(run, unit.seconds),
      ...scoreSeries(run, unit.seconds),
    ],
    marks: [changeMarks(run, unit.seconds)],
    caption: [
      "The fitness expected on the robot, as it was estimated at each time.",
      bases && noRobot,
      sampleNote(run.trials, run.last_trial, "trial"),
    ].join(" "),
  };
}
