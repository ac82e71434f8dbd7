// Numbers and names, for people.

/** @param {number} value */
export function figures(value, digits = 3) {
  return String(Number(value.toPrecision(digits))).replace(/^-/, "−");
}

/** With its trailing zeros. @param {number} value */
export function fitnessText(value) {
  return Math.abs(value) < 100 ? value.toPrecision(3).replace(/^-/, "−") : figures(value, 4);
}

/** As in "1.32 of 6" where episodes score 0 or 1. @param {number} value @param {RunStatus} status */
export function fitnessOutOf(value, { perfect_fitness: perfect }) {
  return fitnessText(value) + (perfect ? ` of ${perfect}` : "");
}

/** It says 0% or 100% only for none or all. @param {number} value @param {number} perfect */
export function completedText(value, perfect) {
  const percent = 100 * Math.min(Math.max(value / perfect, 0), 1);
  const whole = percent === 0 || percent === 100 || (percent >= 1 && percent <= 99);
  const digits = whole ? percent.toFixed(0) : Math.min(Math.max(percent, 0.1), 99.9).toFixed(1);
  return `${digits}% of episodes completed`;
}

/** As in "1.32 of 6 (22% of episodes completed)". @param {number} value @param {RunStatus} status */
export function plainFitness(value, status) {
  const perfect = status.perfect_fitness;
  return fitnessOutOf(value, status) + (perfect ? ` (${completedText(value, perfect)})` : "");
}

/** @param {number | string} value */
export function count(value) {
  return Number(value).toLocaleString("en");
}

/** @param {number | string} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
}

/** For a caption. @param {unknown[]} drawn @param {number | string} all @param {string} noun */
export function sampleNote(drawn, all, noun) {
  if (drawn.length >= Number(all)) return "";
  return `Drawn from ${count(drawn.length)} of the ${counted(all, noun)}, spread over the run.`;
}

/** The unit that suits times up to this. @param {number} seconds */
export function timeUnit(seconds) {
  if (seconds < 120) return { name: "s", seconds: 1 };
  return seconds < 2 * 3600 ? { name: "min", seconds: 60 } : { name: "h", seconds: 3600 };
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(0)} s`;
  const unit = timeUnit(seconds);
  return `${count((seconds / unit.seconds).toFixed(1))} ${unit.name}`;
}

/** As in "Robot heading" for robot_heading. @param {string} name */
export function words(name) {
  return sentence(name.replaceAll("_", " "));
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** As in "1–3, 7". @param {number[]} numbers Rising, perhaps with repeats. */
export function rangesText(numbers) {
  /** @type {number[][]} */
  const ranges = [];
  for (const number of numbers) {
    const last = ranges.at(-1);
    if (last && number <= last[1] + 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges.map((ends) => [...new Set(ends)].join("–")).join(", ");
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {Quantity} quantity */
export function quantityTitle({ name, unit }) {
  // The frame or the clock is left off where it would not fit along an axis.
  return unit ? `${words(name)} (${unit.length > 32 ? unit.split(",")[0] : unit})` : words(name);
}

/** @param {World} world */
export function fitnessUnit(world) {
  const episodes = world.episodes_per_fitness;
  const unit = world.binary_score
    ? `successes in ${episodes}`
    : episodes > 1
      ? `score × ${episodes}`
      : "score";
  return world.minimise ? `${unit}, lower is better` : unit;
}

/** @param {World} world @returns {Axis} */
export function fitnessAxis(world, name = "Fitness") {
  return { title: `${name} (${fitnessUnit(world)})`, fromZero: world.binary_score };
}

/** @param {Champion} champion */
export function intervalText({ interval }) {
  return interval ? `${fitnessText(interval.low)} to ${fitnessText(interval.high)}` : "";
}
