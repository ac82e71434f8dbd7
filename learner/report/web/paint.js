// What figures draw beyond Chart.js's lines and points.
import { FONT, INK, faded } from "./styles.js";

/** @param {CanvasRenderingContext2D} context @param {number[][]} corners In pixels.
 * @param {Style} style @param {string} [fill] Closes the outline. */
export function outline(context, corners, { colour, width = 1, dash = [] }, fill) {
  context.beginPath();
  corners.forEach(([x, y], i) => (i === 0 ? context.moveTo(x, y) : context.lineTo(x, y)));
  if (fill) {
    context.closePath();
    context.fillStyle = fill;
    context.fill();
  }
  if (width === 0) return;
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dash);
  context.stroke();
}

/** @param {number} left @param {number} top @param {number} right @param {number} bottom */
export function rectangle(left, top, right, bottom) {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} x
 * @param {number} y @param {{colour?: string, align?: CanvasTextAlign, bold?: boolean}} options */
export function write(context, text, x, y, { colour = INK, align = "left", bold = false } = {}) {
  context.font = `${bold ? "bold " : ""}11px ${FONT}`;
  context.fillStyle = colour;
  context.textAlign = align;
  context.textBaseline = "middle";
  context.fillText(text, x, y);
}

/** @param {Marks} marks @param {import("chart.js").ChartArea} area @returns {Painter} */
export function marksPainter(marks, { top, bottom, width }) {
  // Lines that would crowd out the data become ticks along the foot.
  const head = marks.at.length > width / 12 ? bottom - 8 : top;
  return (context, x) => {
    for (const [from, to] of marks.at) {
      if (to === undefined) {
        const ends = [head, bottom].map((y) => [x(from), y]);
        outline(context, ends, marks);
      } else {
        const stretch = rectangle(x(from), top, x(to), bottom);
        outline(context, stretch, { ...marks, width: 0 }, marks.colour);
      }
    }
  };
}

/** Each point's interval holds until the next point. @param {Series} series @returns {Painter} */
export function bandPainter({ points, colour }) {
  return (context, x, y) => {
    context.beginPath();
    points.slice(0, -1).forEach(({ x: from, low, high }, i) => {
      if (low === undefined || high === undefined) return;
      context.rect(x(from), y(high), x(points[i + 1].x) - x(from), y(low) - y(high));
    });
    context.fillStyle = faded(colour, 0.16);
    context.fill();
    errorBarsPainter({ points: points.slice(-1), colour }, false)(context, x, y);
  };
}

/** @param {Series} series @param {boolean} across @returns {Painter} */
export function errorBarsPainter({ points, colour }, across) {
  return (context, x, y) => {
    for (const point of points) {
      if (point.low === undefined || point.high === undefined) continue;
      const ends = [point.low, point.high].map((end) =>
        across ? [x(end), y(point.y)] : [x(point.x), y(end)],
      );
      outline(context, ends, { colour });
      for (const [u, v] of ends) {
        const cap = [-3, 3].map((side) => (across ? [u, v + side] : [u + side, v]));
        outline(context, cap, { colour });
      }
    }
  };
}
