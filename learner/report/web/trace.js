// The channels that may place the robot, best first. A mouse gives only the last.
const BODIES = [
  ["robot_x", "robot_y", "robot_heading"],
  ["x", "y", "heading"],
  ["forward", "sideways", "heading"],
];

/** Numbers each channel as the task's pictures do. @param {RunView} run */
export function renumberChannels({ scene, robot, model }) {
  for (const { channel, offset, unit } of scene?.renumberings ?? []) {
    for (const item of [...robot.trace_channels, ...(model?.trace_channels ?? [])]) {
      if (item.name === channel) Object.assign(item, { offset, unit });
    }
  }
}

/** The rows of an episode, with a column for each of its world's channels. NaN is unobserved. */
export class Trace {
  /** @param {World} world @param {ArrayLike<number>} values Row after row. */
  constructor(world, values) {
    this.names = world.trace_channels.map(({ name }) => name);
    this.offsets = world.trace_channels.map(({ offset = 0 }) => offset);
    this.values = values;
    this.rows = Math.floor(values.length / this.names.length) || 0;
    const named = BODIES.filter(([x, y]) => this.names.includes(x) && this.names.includes(y));
    /** @type {string[] | undefined} */
    this.body = named.find((channels) => this.pose(channels, Infinity)) ?? named[0];
  }

  /** @param {World} world @param {Track} track */
  static of(world, track) {
    const bytes = Uint8Array.from(atob(track.values), (letter) => letter.charCodeAt(0));
    return new Trace(world, new Float32Array(bytes.buffer));
  }

  /** @param {string} name @param {number} row */
  at(name, row) {
    const column = this.names.indexOf(name);
    return column < 0 ? NaN : this.values[row * this.names.length + column] + this.offsets[column];
  }

  /** @param {number} row */
  time(row) {
    return this.names.includes("time") ? this.at("time", row) : row;
  }

  /** @returns {Axis} */
  timeAxis() {
    return { title: this.names.includes("time") ? "Time in the episode (s)" : "Row of the trace" };
  }

  get end() {
    return this.time(this.rows - 1) || 0;
  }

  /** One channel against another, or against time. @param {string} y @param {string} [x]
   * @returns {Point[]} */
  points(y, x) {
    return Array.from({ length: this.rows }, (_, row) => ({
      x: x ? this.at(x, row) : this.time(row),
      y: this.at(y, row),
    })).filter((point) => Number.isFinite(point.x + point.y));
  }

  /** The latest pose seen by that time. @param {string[]} channels Of x, y and heading.
   * @param {number} time */
  pose(channels, time) {
    for (let row = this.rows - 1; row >= 0; --row) {
      const [x, y, heading] = channels.map((name) => this.at(name, row));
      if (this.time(row) > time || !Number.isFinite(x + y)) continue;
      return { x, y, heading: heading || 0 };
    }
    return undefined;
  }

  /** Where the robot went. */
  path() {
    const [x, y] = this.body ?? [];
    return this.body ? this.points(y, x) : [];
  }
}
