// The head of a run's page: its state, its totals and its robots.
import { block, element, refill, withCommand } from "./dom.js";
import { eventsOf } from "./events.js";
import {
  completedText,
  count,
  counted,
  duration,
  fileName,
  fitnessOutOf,
  intervalText,
  plainFitness,
  sentence,
  words,
} from "./format.js";

/** @type {Record<string, [string, string]>} The words and the tone of each state. */
const STATES = {
  SEARCHING: ["Searching on the model", "good"],
  ON_ROBOT: ["On the robot", "good"],
  PAUSING: ["Pausing: a robot may still be moving", "bad"],
  PAUSED: ["Paused", "warn"],
  WAITING_FOR_ROBOT: ["Waiting for a robot", "bad"],
  STOPPED: ["Stopped", "plain"],
  FINISHED: ["Finished", "done"],
  FAILED: ["Failed", "bad"],
  READY: ["Ready", "good"],
  LOST: ["Lost", "bad"],
  NEEDS_HELP: ["Needs help", "bad"],
  FAULT: ["Fault", "bad"],
  MAY_BE_MOVING: ["May be moving", "bad"],
  UNKNOWN: ["No answer", "bad"],
  STATE_UNSPECIFIED: ["Not finished", "plain"],
};

/** @param {string} state */
export function stateText(state) {
  return STATES[state][0];
}

/** @param {RunStatus} status */
export function hasEnded({ state }) {
  return ["STOPPED", "FINISHED", "FAILED"].includes(state);
}

/** @param {string} state */
function badge(state, text = stateText(state)) {
  return element("span", { className: `badge ${STATES[state][1]}` }, text);
}

/** @param {RunStatus} status */
function runBadge({ state, thinking_seconds: seconds }) {
  if (state !== "SEARCHING" || seconds === undefined) return badge(state);
  return badge(state, `Thinking, at most ${duration(Math.ceil(seconds))} more`);
}

/** What a person must do now. @param {RunStatus} status */
export function callsForHelp(status) {
  if (status.state === "FAILED")
    return [`The run has failed: ${status.reason}. To go on, run: ${status.resume_command}`];
  if (hasEnded(status)) return [];
  const calls = status.robots
    .filter(({ state }) => state !== "READY")
    .map(({ address, state, reason }) => {
      if (state === "LOST")
        return `The robot at ${address} is lost: ${reason}. The run takes it back by itself.`;
      const advice =
        state === "FAULT" ? `. Put it right, then run: ${status.continue_command}` : "";
      return `Robot at ${address}: ${reason || stateText(state)}${advice}`;
    });
  return status.help ? [sentence(status.help), ...calls] : calls;
}

/** @param {string} name @param {string} value @param {(Node | string)[]} more */
function tile(name, value, ...more) {
  return block("tile", block("name", name), block("value", value), block("more", ...more));
}

/** @param {RunView} run @param {RunStatus} status */
function tiles(run, status) {
  const { champion, robot_seconds_used: used, robot_seconds_left: left } = status;
  const aborted = status.aborted_seconds > 0 ? `, ${duration(status.aborted_seconds)} aborted` : "";
  const time = tile(
    run.robot.simulated ? "Robot time (simulated)" : "Robot time",
    duration(used),
    element("progress", { max: used + left || 1, value: used, ariaLabel: "Budget used" }),
    `${duration(left)} left${aborted}`,
  );
  const episodes = counted(status.robot_episodes, "episode");
  if (status.strategy === "landscape") {
    const relocations = run.readings.filter((reading) => reading.restored).length;
    return [
      time,
      tile("Rounds", count(run.readings.at(-1)?.number ?? 0), "of the reference individuals"),
      tile("Robot trials", count(status.robot_trials), episodes),
      tile("Relocations", count(relocations), "or recharges"),
    ];
  }
  const truth =
    run.true_fitness === undefined
      ? []
      : [`True fitness ${plainFitness(run.true_fitness, status)}`];
  const perfect = status.perfect_fitness;
  const share = champion && perfect ? [completedText(champion.estimated_fitness, perfect)] : [];
  const interval = champion?.interval ? [`95% interval ${intervalText(champion)}`] : [];
  return [
    time,
    champion?.controller
      ? tile(
          "Estimated fitness",
          fitnessOutOf(champion.estimated_fitness, status),
          ...[...share, ...interval, ...truth].map((line) => block("", line)),
        )
      : tile("Estimated fitness", "–", "No champion yet"),
    tile(
      "Generation",
      count(status.generation),
      status.generation_limit ? `of ${count(status.generation_limit)}` : "of the search",
    ),
    tile(
      "Robot trials",
      count(status.robot_trials),
      `${episodes} in ${counted(status.punctuations, "punctuation")}`,
    ),
  ];
}

/** @param {RobotStatus} robot */
function robotLine({ state, address, name, reason }) {
  const detail = reason ? `${name}: ${reason}` : name;
  return block("robot", badge(state), element("b", {}, address), element("span", {}, detail));
}

/** @param {RunView} run */
export function runText({ status, robot }) {
  return `${words(status.task)} with ${status.strategy}, on the ${robot.name}`;
}

/** @param {RunView} run @param {RunStatus} status */
function standingNotes(run, status) {
  const changes = eventsOf(run, "ROBOT_CHANGED");
  const change = changes.slice(-1).map(({ robot_seconds: seconds, trials, detail }) => {
    const times = changes.length > 1 ? ` ${changes.length} times, last` : "";
    const when = `after trial ${count(trials)}, at ${duration(seconds)} of robot time`;
    return `The robot was found to have changed${times} ${when}${detail && `: ${detail}`}.`;
  });
  const pause = `The run is paused. To go on, run: ${status.continue_command}`;
  return [
    ...(status.state === "PAUSED" && !status.help ? [pause] : []),
    ...(status.gate ? [`Selection has stopped: ${status.gate}`] : []),
    ...change,
  ];
}

export class StatusPanel {
  #title = block("title");
  #notes = block("notes");
  #tiles = block("tiles");
  #robots = block("robots");
  element = block("status", this.#title, this.#notes, this.#tiles, this.#robots);

  /** @param {RunView} run @param {RunStatus} status @param {string[]} notes */
  update(run, status, notes = []) {
    const reason = status.state === "FINISHED" ? `. Ended because ${status.reason}.` : "";
    refill(
      this.#title,
      element("h1", {}, fileName(status.run_file)),
      runBadge(status),
      element("p", {}, runText(run) + reason),
    );
    const all = [...notes, ...standingNotes(run, status)];
    refill(this.#notes, ...all.map((note) => block("note", ...withCommand(note))));
    refill(this.#tiles, ...tiles(run, status));
    const present = hasEnded(status) || status.state === "UNKNOWN" ? [] : status.robots;
    refill(this.#robots, ...present.map(robotLine));
  }
}
