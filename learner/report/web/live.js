import { table, block, refill } from "./dom.js";
import { Figure } from "./figure.js";
import { figures, quantityTitle } from "./format.js";
import { scenePlot } from "./scene.js";
import { INK, lineStyle } from "./styles.js";
import { Trace } from "./trace.js";

const LONGEST_TRAIL = 600;

/** The episodes in progress, from robots that send their traces as they go. */
export class LivePanel {
  /** @type {number[][][]} For each robot, the rows seen of its episode. */
  #trails = [];
  #values = block("");
  #figure = new Figure("Live", { height: 400, footer: [this.#values] });
  element = Object.assign(this.#figure.element, { hidden: true });

  /** @param {RunView} run @param {RunStatus} status */
  update(run, { robots }) {
    const moved = robots.filter(({ live }, i) => this.#extend(run.robot, i, live.map(Number)));
    if (moved.length === 0 || document.hidden) return;
    this.element.hidden = false;
    const actors = robots.map(({ address }, i) => ({
      colour: robots.length > 1 ? lineStyle(i).colour : INK,
      label: address,
      trace: new Trace(run.robot, this.#trails[i].flat()),
    }));
    if (actors[0].trace.body !== undefined) {
      const caption = "The episode in progress, or between episodes the end of the last.";
      this.#figure.show({ ...scenePlot(run, actors, actors.length, () => Infinity), caption });
      return;
    }
    this.#figure.show("");
    const rows = run.robot.trace_channels.map((channel, column) => [
      quantityTitle(channel),
      ...robots.map(({ live }) => (column < live.length ? figures(Number(live[column])) : "")),
    ]);
    refill(this.#values, table(["Channel", ...robots.map(({ address }) => address)], rows));
  }

  /** Returns whether the row is new. @param {World} world @param {number} robot
   * @param {number[]} row */
  #extend(world, robot, row) {
    const trail = (this.#trails[robot] ??= []);
    const last = trail.at(-1) ?? [];
    if (row.length === 0 || String(row) === String(last)) return false;
    const [before, now] = [last, row].map((values) => new Trace(world, values).time(0));
    if (now < before) trail.length = 0;
    if (trail.push(row) > LONGEST_TRAIL) trail.shift();
    return true;
  }
}
