// Turns a Plot into Chart.js's configuration, for the screen and for print alike.
import { count, figures } from "./format.js";
import { bandPainter, errorBarsPainter, marksPainter } from "./paint.js";
import { greatest, least } from "./series.js";
import { FONT, GRID, INK, MUTED } from "./styles.js";

/** @typedef {import("chart.js").ChartConfiguration<"scatter", Point[]>} ChartSetup */
/** @typedef {import("chart.js").Chart<"scatter", Point[]>} ScatterChart */
/** @typedef {import("chart.js").ScaleOptions<"linear">} ScaleSetup */
/** @typedef {Pick<ScatterChart, "ctx" | "scales" | "chartArea">} Drawn */

Chart.defaults.font.family = FONT;
Chart.defaults.color = MUTED;
Chart.defaults.locale = "en";

const NARROWEST_WITH_DETAILS = 480;
const TICK_PIXELS = 44;

/** @param {Series} series @returns {import("chart.js").ChartDataset<"scatter", Point[]>} */
function datasetOf({
  label = "",
  points,
  colour,
  width = 1.75,
  dash = [],
  marker,
  stepped = false,
}) {
  const plain = marker ? 3.5 : points.length === 1 ? 2 : 0;
  const sized = points.some((point) => point.radius !== undefined);
  return {
    label,
    data: points,
    showLine: width > 0,
    stepped,
    borderWidth: width,
    borderColor: colour,
    backgroundColor: colour,
    borderDash: dash,
    borderJoinStyle: "round",
    pointStyle: marker ?? "circle",
    pointBorderWidth: 0,
    pointRadius: sized ? points.map((point) => point.radius ?? plain) : plain,
    pointHitRadius: 6,
    clip: 6,
  };
}

/** @param {Plot} plot @returns {import("chart.js").LegendItem[]} */
function legendOf({ series, marks = [] }) {
  const shown = [
    ...series.filter(({ points }) => points.length > 0),
    ...marks
      .filter(({ at }) => at.length > 0)
      .map((item) => ({ ...item, marker: item.at[0].length > 1 ? "rect" : undefined })),
  ];
  return shown.flatMap(({ label, colour, dash = [], marker }) => {
    if (!label) return [];
    const pointStyle = /** @type {import("chart.js").PointStyle} */ (marker ?? "line");
    const line = { strokeStyle: colour, lineWidth: marker ? 0 : 2, lineDash: dash.map(() => 3) };
    return [{ text: label, datasetIndex: 0, fillStyle: colour, pointStyle, ...line }];
  });
}

/** @param {string[]} names @param {"left" | "right"} position @returns {ScaleSetup} */
function namedScale(names, position) {
  return {
    position,
    reverse: true,
    min: -0.6,
    max: names.length - 0.4,
    afterBuildTicks: (scale) => (scale.ticks = names.map((_, value) => ({ value }))),
    ticks: { autoSkip: false, font: { size: 11 }, callback: (value) => names[Number(value)] },
    grid: { color: GRID, drawTicks: true, display: position === "left", drawBorder: false },
  };
}

/** @param {number | string} value */
function logarithmicTick(value) {
  return /^[125]e/.test(Number(value).toExponential()) ? count(value) : undefined;
}

/** @param {Axis} axis @param {number[]} extremes Of the error bars. @param {Plot} plot
 * @returns {ScaleSetup} */
function scaleOf(axis, extremes, plot) {
  const title = { display: axis.title !== "", text: axis.title, color: INK };
  // matchScales changes the ticks once they have been given their room.
  const afterFit = (/** @type {import("chart.js").Scale} */ scale) => {
    if (plot.toScale && !scale.isHorizontal()) scale.width = 64;
  };
  if (axis.names) return { ...namedScale(axis.names, "left"), title };
  return {
    display: !plot.bare,
    afterFit,
    min: axis.min,
    max: axis.max,
    beginAtZero: axis.fromZero,
    ...(extremes.length > 0 && { suggestedMin: least(extremes), suggestedMax: greatest(extremes) }),
    title,
    ticks: {
      ...(axis.logarithmic && { callback: logarithmicTick }),
      maxTicksLimit: 8,
      maxRotation: 0,
      includeBounds: false,
      ...(axis.whole && { precision: 0 }),
    },
    grid: { color: GRID, borderColor: "#b9c1cb", drawOnChartArea: !plot.under },
  };
}

/** Widens one axis until a unit is as long on both, and gives both the same ticks.
 * @param {Drawn} chart */
function matchScales({ scales: { x, y } }) {
  const perPixel = Math.max((x.max - x.min) / x.width, (y.max - y.min) / y.height);
  const power = 10 ** Math.floor(Math.log10(TICK_PIXELS * perPixel));
  const step = power * ([1, 2, 5].find((n) => n * power >= TICK_PIXELS * perPixel) ?? 10);
  for (const scale of [x, y]) {
    const middle = (scale.min + scale.max) / 2;
    const half = (perPixel * (scale === x ? x.width : y.height)) / 2;
    const ticks = [];
    for (let n = Math.ceil((middle - half) / step); n * step <= middle + half; ++n) {
      ticks.push({ value: n * step, label: figures(n * step, 6) });
    }
    Object.assign(scale, { min: middle - half, max: middle + half, ticks }).configure();
  }
}

/** @param {Drawn} chart @param {(Painter | undefined)[]} painters */
function paint({ ctx, scales, chartArea: area }, painters) {
  ctx.save();
  ctx.beginPath();
  ctx.rect(area.left - 4, area.top - 1, area.width + 8, area.height + 2);
  ctx.clip();
  for (const painter of painters) {
    painter?.(
      ctx,
      (value) => scales.x.getPixelForValue(value),
      (value) => scales.y.getPixelForValue(value),
    );
  }
  ctx.restore();
}

/** @param {() => Plot} current The plot, which may change. @param {number} width In pixels.
 * @returns {ChartSetup} */
export function chartSetup(current, width) {
  const plot = current();
  const across = plot.y.names !== undefined;
  const extremes = plot.series.flatMap(({ points }) =>
    points.flatMap(({ low, high }) => (low === undefined || high === undefined ? [] : [low, high])),
  );
  const details = width >= NARROWEST_WITH_DETAILS && plot.y.details;
  const legend = legendOf(plot);
  return {
    type: "scatter",
    data: { datasets: plot.series.map(datasetOf) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      parsing: false,
      layout: { padding: { top: 4, right: plot.bare ? 0 : 8 } },
      scales: {
        x: {
          type: plot.x.logarithmic ? "logarithmic" : "linear",
          ...scaleOf(plot.x, across ? extremes : [], plot),
        },
        y: { type: "linear", ...scaleOf(plot.y, across ? [] : extremes, plot) },
        ...(details && { details: { type: "linear", axis: "y", ...namedScale(details, "right") } }),
      },
      plugins: {
        legend: {
          display: legend.length > 0,
          position: "bottom",
          onClick: () => {},
          labels: {
            usePointStyle: true,
            boxHeight: 8,
            color: INK,
            padding: 12,
            generateLabels: () => legend,
          },
        },
        tooltip: {
          callbacks: {
            label: ({ raw, dataset }) => {
              const { x, y, note } = /** @type {Point} */ (raw);
              return note ?? `${dataset.label} ${figures(y)} at ${figures(x, 6)}`;
            },
          },
        },
      },
    },
    plugins: [
      {
        id: "plot",
        afterLayout: (chart) => void (current().toScale && matchScales(chart)),
        beforeDatasetsDraw: (chart) => {
          const { under, marks = [], series, y } = current();
          paint(chart, [
            under,
            ...marks.map((item) => marksPainter(item, chart.chartArea)),
            ...series.map((item) =>
              item.band ? bandPainter(item) : errorBarsPainter(item, y.names !== undefined),
            ),
          ]);
        },
        afterDatasetsDraw: (chart) => paint(chart, [current().over]),
      },
    ],
  };
}
