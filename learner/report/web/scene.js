// Episodes as seen from above.
import { outline, rectangle, write } from "./paint.js";
import { greatest, least } from "./series.js";
import { GREEN, INK, MUTED, faded } from "./styles.js";

/** @typedef {Style & {label: string, trace: import("./trace.js").Trace}} Actor */

const ARROW = [
  [1, 0],
  [-0.8, 0.7],
  [-0.4, 0],
  [-0.8, -0.7],
];
const SQUARE = rectangle(-1, 1, 1, -1);
const BOX = ["box_x", "box_y", "box_heading"];
const CARDBOARD = "#c9a36b";

/** @param {ArenaView} arena @returns {Painter} */
function floorPainter({ half_side: half, reach_limit: limit, goals }) {
  return (context, x, y) => {
    const square = (/** @type {number} */ side) => rectangle(x(-side), y(side), x(side), y(-side));
    outline(context, square(half), { colour: INK, width: 0 }, "#f8f9fb");
    for (const { left, top, right, bottom } of goals) {
      const goal = rectangle(x(left), y(top), x(right), y(bottom));
      outline(context, goal, { colour: GREEN, width: 0 }, faded(GREEN, 0.11));
      write(context, "goal", x(left) + 5, y(top) + 10, { colour: "#00694d" });
    }
    for (const line of [-half / 3, half / 3]) {
      outline(context, rectangle(x(line), y(half), x(line), y(-half)), { colour: "#dde2e8" });
      outline(context, rectangle(x(-half), y(line), x(half), y(line)), { colour: "#dde2e8" });
    }
    const clear = faded(INK, 0);
    if (limit < half) outline(context, square(limit), { colour: "#a9b2bd", dash: [2, 4] }, clear);
    outline(context, square(half), { colour: MUTED, width: 2 }, clear);
  };
}

/** @param {Actor} actor @param {boolean} solid A prediction is only an outline.
 * @param {ArenaView | undefined} arena @param {number} time @returns {Painter} */
function actorPainter({ trace, colour, dash }, solid, arena, time) {
  return (context, x, y) => {
    /** @param {string[]} channels @param {number[][]} shape @param {number} size In pixels.
     * @param {Style} style @param {string} fill */
    const draw = (channels, shape, size, style, fill) => {
      const pose = trace.pose(channels, time);
      if (!pose) return;
      const [cos, sin] = [size * Math.cos(pose.heading), size * Math.sin(pose.heading)];
      const corners = shape.map(([u, v]) => [
        x(pose.x) + u * cos - v * sin,
        y(pose.y) - u * sin - v * cos,
      ]);
      outline(context, corners, style, fill);
    };
    const body = trace.body ?? [];
    const edge = { colour, width: 1.5 };
    if (!arena) return draw(body, ARROW, 9, edge, solid ? colour : "#fff");
    const metre = x(1) - x(0);
    const boxFill = faded(CARDBOARD, solid ? 0.55 : 0);
    draw(BOX, SQUARE, arena.box_half_side * metre, { ...edge, dash }, boxFill);
    draw(body, SQUARE, arena.robot_half_side * metre, edge, solid ? colour : "#fff");
    const arrow = 0.65 * arena.robot_half_side * metre;
    draw(body, ARROW, arrow, { colour, width: 0 }, solid ? "#fff" : colour);
  };
}

/** Axes of a floor with no walls. @param {Point[]} points @returns {Pick<Plot, "x" | "y">} */
export function axesAround(points, unit = "m", names = ["x", "y"]) {
  const around = (/** @type {"x" | "y"} */ axis) => {
    const name = names[axis === "x" ? 0 : 1];
    const values = points.map((point) => point[axis]);
    const [low, high] = values.length > 0 ? [least(values), greatest(values)] : [0, 0];
    const margin = 0.1 * (high - low) + 0.03;
    return { title: unit ? `${name} (${unit})` : name, min: low - margin, max: high + margin };
  };
  return { x: around("x"), y: around("y") };
}

/**
 * @param {RunView} run @param {Actor[]} actors @param {number} robots How many of the first are
 * robots and not predictions. @param {() => number} now @returns {Plot}
 */
export function scenePlot({ arena, robot }, actors, robots, now) {
  const series = actors.map(({ trace, ...style }) => ({
    ...style,
    width: 1.5,
    points: trace.path(),
  }));
  const [xName = "x", yName = "y"] = actors[0].trace.body ?? [];
  const unit = robot.trace_channels.find(({ name }) => name === xName)?.unit;
  const wall = arena && { min: -1.02 * arena.half_side, max: 1.02 * arena.half_side };
  const points = series.flatMap((item) => item.points);
  return {
    ...(wall
      ? { x: { title: "x (m)", ...wall }, y: { title: "y (m)", ...wall } }
      : axesAround(
          points,
          unit?.split(/[ ,]/)[0],
          [xName, yName].map((name) => name.replace("robot_", "")),
        )),
    series,
    toScale: true,
    under: arena && floorPainter(arena),
    over: (...pen) => {
      for (let i = actors.length - 1; i >= 0; --i) {
        actorPainter(actors[i], i < robots, arena, now())(...pen);
      }
    },
  };
}
