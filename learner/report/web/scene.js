// Episodes as seen from above.
import { outline } from "./paint.js";
import { cornersOf, fillOf, picturePlot } from "./picture.js";
import { greatest, least } from "./series.js";
import { faded } from "./styles.js";

/** @typedef {Style & {label: string, trace: import("./trace.js").Trace}} Actor */

const ARROW = [
  [1, 0],
  [-0.8, 0.7],
  [-0.4, 0],
  [-0.8, -0.7],
];

/** @param {Actor} actor @param {boolean} solid A prediction is only an outline.
 * @param {Scene | undefined} scene @param {number} time @returns {Painter} */
function actorPainter({ trace, colour, dash }, solid, scene, time) {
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
    const scale = x(1) - x(0);
    for (const { name, outline: shape } of scene?.objects ?? []) {
      const channels = ["x", "y", "heading"].map((part) => `${name}_${part}`);
      const fill = solid ? fillOf(shape) : faded(colour, 0);
      draw(channels, cornersOf(shape), scale, { ...edge, dash }, fill);
    }
    if (!scene?.robot) return draw(body, ARROW, 9, edge, solid ? colour : "#fff");
    for (const limb of scene.limbs) {
      draw(
        body,
        cornersOf(limb),
        scale,
        { colour, width: solid ? 2 : 1 },
        faded(colour, solid ? 0.5 : 0),
      );
    }
    draw(body, cornersOf(scene.robot), scale, edge, solid ? colour : "#fff");
    const arrow = 0.65 * greatest(scene.robot.x) * scale;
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
export function scenePlot({ scene, robot }, actors, robots, now) {
  const series = actors.map(({ trace, ...style }) => ({
    ...style,
    width: 1.5,
    points: trace.path(),
  }));
  const [xName = "x", yName = "y"] = actors[0].trace.body ?? [];
  const unit = robot.trace_channels.find(({ name }) => name === xName)?.unit;
  const floor = scene?.floor && picturePlot(scene.floor);
  const reach = greatest([
    0,
    ...(scene?.limbs ?? []).flatMap(cornersOf).map(([u, v]) => Math.hypot(u, v)),
  ]);
  const points = series
    .flatMap((item) => item.points)
    .flatMap(({ x, y }) => [-reach, reach].map((side) => ({ x: x + side, y: y + side })));
  return {
    ...(floor ??
      axesAround(
        points,
        unit?.split(/[ ,]/)[0],
        [xName, yName].map((name) => name.replace("robot_", "")),
      )),
    series: [...series, ...(floor?.series ?? [])],
    toScale: true,
    over: (...pen) => {
      for (let i = actors.length - 1; i >= 0; --i) {
        actorPainter(actors[i], i < robots, scene, now())(...pen);
      }
    },
  };
}
