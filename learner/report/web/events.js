// What happened during a run, for the figures that mark it.
import { counted, figures } from "./format.js";
import { total } from "./series.js";
import { GREEN, VERMILION } from "./styles.js";

/** @typedef {TrialRecord & {end_seconds: number, retest: boolean}} TimedTrial */

/** @param {RunView} run @param {RunEvent["kind"]} kind */
export function eventsOf({ events }, kind) {
  return events.filter((event) => event.kind === kind);
}

/** With the robot time at the end of each. @param {RunView} run @returns {TimedTrial[]} */
export function timedTrials(run) {
  const retests = new Set(eventsOf(run, "RETEST").map(({ trials }) => Number(trials) + 1));
  // It is 1 unless the trials are thinned.
  const stretch =
    run.status.robot_seconds_used / total(run.trials.map((trial) => trial.robot_seconds)) || 1;
  let seconds = 0;
  return run.trials.map((trial) => ({
    ...trial,
    end_seconds: (seconds += trial.robot_seconds * stretch),
    retest: retests.has(Number(trial.id)),
  }));
}

/** @param {RunView} run @param {(trial: TimedTrial) => number} xOf @returns {Series} */
export function retestSeries(run, xOf) {
  const points = timedTrials(run).flatMap((trial) => {
    const { retest, robot_fitness: y, episodes_scored: episodes } = trial;
    if (!retest || y === undefined) return [];
    const note = `Retest: ${figures(y)} in ${counted(episodes, "fresh episode")}`;
    return [{ x: xOf(trial), y, radius: 6, note }];
  });
  return { label: "Retest of the champion", colour: GREEN, width: 0, marker: "triangle", points };
}

/** @param {RunView} run @param {number} unit Of the axis, in seconds. @returns {Marks} */
export function changeMarks(run, unit) {
  const at = eventsOf(run, "ROBOT_CHANGED").map((event) => [event.robot_seconds / unit]);
  return { label: "Robot found changed", colour: VERMILION, width: 2, dash: [3, 3], at };
}
