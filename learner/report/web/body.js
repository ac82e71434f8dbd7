// A body as a stick figure, seen from the side and a little from above.
import { block, button, element } from "./dom.js";
import { Figure } from "./figure.js";
import { figures } from "./format.js";
import { outline } from "./paint.js";
import { greatest, least } from "./series.js";
import { INK, MUTED } from "./styles.js";
import { Trace } from "./trace.js";

/** Turns or slides a point with one joint. @param {number[]} point @param {SkeletonJoint} joint
 * @param {number} amount */
function movedByJoint(point, { slides, axis, anchor }, amount) {
  if (slides) return point.map((value, i) => value + amount * axis[i]);
  // Rodrigues' formula.
  const arm = point.map((value, i) => value - anchor[i]);
  const along = arm.reduce((sum, value, i) => sum + value * axis[i], 0);
  return arm.map((value, i) => {
    const [j, k] = [(i + 1) % 3, (i + 2) % 3];
    const across = axis[j] * arm[k] - axis[k] * arm[j];
    const square = value - along * axis[i];
    return anchor[i] + along * axis[i] + square * Math.cos(amount) + across * Math.sin(amount);
  });
}

/** The ends of each stick. A joint that is neither measured nor commanded stays at rest.
 * @param {Skeleton} skeleton @param {Trace} trace @param {number} row */
function sticksAt({ joints, sticks }, trace, row) {
  const amounts = joints.map(({ channel, command, rest }) => {
    // The last row has no command.
    const known = [trace.at(channel, row), trace.at(command, row), trace.at(command, row - 1)];
    return (known.find(Number.isFinite) ?? rest) - rest;
  });
  /** @param {number[]} point @param {number} joint @returns {number[]} */
  const place = (point, joint) => {
    const carrier = joints[joint - 1];
    if (!carrier || carrier.parent >= joint) return point;
    return place(movedByJoint(point, carrier, amounts[joint - 1]), carrier.parent);
  };
  return sticks.map(({ joint, start, end }) => [place(start, joint), place(end, joint)]);
}

/** @param {number[]} point @param {number[]} centre */
function projected([x, y, z], centre) {
  return [x - centre[0] + 0.35 * (y - centre[1]), z + 0.3 * (y - centre[1])];
}

/** Follows the body through an episode. */
export class StickFigure {
  #time = 0;
  #figure;
  element;

  /** @param {string} title @param {Node[]} footer */
  constructor(title, footer = []) {
    this.#figure = new Figure(title, { footer, height: 400 });
    this.element = Object.assign(this.#figure.element, { hidden: true });
  }

  /** @param {Skeleton} skeleton @param {Trace} trace @param {string} caption */
  show(skeleton, trace, caption) {
    const frames = Array.from({ length: trace.rows }, (_, row) => ({
      time: trace.time(row),
      sticks: sticksAt(skeleton, trace, row),
      centre: ["x", "y"].map((name) => trace.at(name, row) || 0),
    }));
    const seen = frames.flatMap(({ sticks, centre }) =>
      sticks.flat().map((point) => projected(point, centre)),
    );
    const [across, up] = [0, 1].map((i) => [0, ...seen.map((point) => point[i])]);
    const size = greatest([...across, ...up].map(Math.abs)) || 1;
    const [x, y] = [across, up].map((values) => ({
      title: "",
      min: least(values) - size / 4,
      max: greatest(values) + size / 4,
    }));
    const spacing = 2 ** Math.round(Math.log2(size / 3));
    /** @type {Painter} */
    const over = (context, toX, toY) => {
      const { sticks, centre } = frames.findLast(({ time }) => time <= this.#time) ?? frames[0];
      /** @param {number[][]} ends @param {Style} style */
      const draw = (ends, style) => {
        const corners = ends.map((end) => projected(end, centre)).map(([u, v]) => [toX(u), toY(v)]);
        outline(context, corners, style);
      };
      // Marks on the floor show how far it has gone.
      const [nearX, nearY] = centre.map((value) => spacing * Math.round(value / spacing));
      for (let i = 0; i < 7 * 5; ++i) {
        const [u, v] = [nearX + spacing * ((i % 7) - 3), nearY + spacing * (Math.floor(i / 7) - 2)];
        const mark = [-1, 1].map((side) => [u + (side * spacing) / 12, v, 0]);
        draw(mark, { colour: MUTED });
      }
      for (const ends of sticks) draw(ends, { colour: INK, width: 3 });
    };
    this.element.hidden = frames.length === 0;
    const marks = `The marks on the floor are ${figures(spacing)} m apart.`;
    if (frames.length === 0) return;
    const plot = { x, y, series: [], toScale: true, bare: true, over };
    this.#figure.show({ ...plot, caption: `${caption} ${marks}` });
  }

  /** @param {number} time */
  seek(time) {
    this.#time = time;
    this.#figure.repaint();
  }
}

/** The champion's episode on the model, which a run has once it has ended. */
export class ChampionBodyPanel {
  #shown = "";
  #frame = 0;
  #slider = element("input", {
    type: "range",
    step: "any",
    value: "0",
    ariaLabel: "Time in the champion's episode",
    oninput: () => this.#figure.seek(this.#slider.valueAsNumber),
  });
  #play = button("Play", () => this.#toggle(), "Play or pause the champion");
  #figure = new StickFigure("Champion on the model", [block("player", this.#play, this.#slider)]);
  element = this.#figure.element;

  /** @param {RunView} run */
  update({ body, robot }) {
    if (!body?.champion || body.champion === this.#shown) return;
    this.#shown = body.champion;
    const channels = body.channels.map((name) => ({ name, unit: "", gauge: false }));
    const track = { values: body.champion, score: body.score };
    const trace = Trace.of({ ...robot, trace_channels: channels }, track);
    this.#slider.max = String(trace.end);
    this.#figure.show(body.skeleton, trace, `This episode scores ${figures(body.score)}.`);
  }

  #toggle() {
    const playing = this.#frame !== 0;
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#play.textContent = playing ? "Play" : "Pause";
    let before = performance.now();
    const step = () => {
      const now = performance.now();
      const time = this.#slider.valueAsNumber + (now - before) / 1000;
      before = now;
      this.#figure.seek((this.#slider.valueAsNumber = time % Number(this.#slider.max) || 0));
      this.#frame = requestAnimationFrame(step);
    };
    if (!playing) step();
  }
}
