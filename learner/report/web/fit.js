// A model fitted to logs: what was found, and measured against predicted.
import { block, card, chooser, element, facts, listing, section, table } from "./dom.js";
import { Figure } from "./figure.js";
import { count, figures, fileName, words } from "./format.js";
import { greatest, grouped, least } from "./series.js";
import { BLUE, INK, MUTED, ORANGE } from "./styles.js";

const STAGES = /** @type {const} */ ([
  { key: "modelled", label: "As modelled", colour: MUTED, dash: [2, 3] },
  { key: "fitted", label: "Parameters alone", colour: ORANGE, dash: [6, 4] },
  { key: "corrected", label: "Corrected", colour: BLUE, dash: [] },
]);

/** JSON has no number for a model that diverged. @param {number | string} value */
function errorText(value) {
  return typeof value === "number" ? figures(value) : "diverges";
}

/** @param {string} title @param {Node[]} children */
function wideCard(title, ...children) {
  return Object.assign(card(title, ...children), { className: "card wide" });
}

/** @param {Predictions} log @param {ChannelError} error @param {number} horizon @returns {Plot} */
function predictionPlot(log, { channel, unit }, horizon) {
  const pointsOf = (/** @type {(number | string)[]} */ values) =>
    values.map((y, i) => ({ x: log.seconds[i], y: Number(y) })).filter(({ y }) => isFinite(y));
  const series = STAGES.map(({ key, label, colour, dash }) => ({
    label,
    colour,
    dash: [...dash],
    points: pointsOf(log[key]),
  }));
  // A stage that is far off must not flatten the rest.
  const [low, high] = [least(log.measured), greatest(log.measured)];
  const drawn = [...log.measured, ...series.flatMap(({ points }) => points.map(({ y }) => y))];
  const measured = pointsOf(log.measured).map((point) => ({ ...point, radius: 2 }));
  const part =
    log.windows > log.seconds.length
      ? ` The first ${count(log.seconds.length)} of ${count(log.windows)} are drawn.`
      : "";
  return {
    x: { title: "Time (s)" },
    y: {
      title: unit ? `${words(channel)} (${unit})` : words(channel),
      ...(high > low && least(drawn) < 2 * low - high && { min: 2 * low - high }),
      ...(high > low && greatest(drawn) > 2 * high - low && { max: 2 * high - low }),
    },
    series: [
      { label: "Measured", colour: INK, width: 0, marker: "circle", points: measured },
      ...series,
    ],
    caption: `${fileName(log.log)}, held out. Each point is predicted from ${horizon} s before it.${part}`,
  };
}

/** @param {FitRecord} record @param {Predictions[]} logs Of one channel. */
function predictionFigure(record, logs) {
  const error = /** @type {ChannelError} */ (
    record.errors.find(({ channel }) => channel === logs[0].channel)
  );
  const draw = () => figure.show(predictionPlot(logs[choice.selectedIndex], error, record.horizon));
  const choice = chooser(
    "Log",
    logs.map(({ log }) => fileName(log)),
    draw,
  );
  const figure = new Figure(words(error.channel), { controls: [choice], wide: true });
  return { element: figure.element, draw };
}

/** @param {FitView} view */
function summaryCards({ record: { fitted, errors, horizon } }) {
  const findings = element("ul", {}, ...fitted.findings.map((text) => element("li", {}, text)));
  const parameters = [...fitted.parameters, ...fitted.corrections].map((item, i) => [
    item.name,
    i < fitted.parameters.length ? figures(item.modelled, 6) : "",
    figures(item.mean, 4),
    figures(1.96 * item.deviation, 2),
    item.unit,
  ]);
  const rows = errors.map((error) => [
    error.channel,
    ...STAGES.map(({ key }) => errorText(error[key])),
    figures(error.noise, 2),
    error.unit,
  ]);
  return [
    wideCard("Findings", findings),
    card("Parameters", table(["Name", "Modelled", "Fitted", "± (95%)", "Unit"], parameters)),
    card(
      `Root mean square error ${horizon} s ahead, held out`,
      table(["Channel", ...STAGES.map(({ label }) => label), "Noise", "Unit"], rows),
    ),
  ];
}

/** @param {HTMLElement} parent @param {FitView} view */
export function showFit(parent, view) {
  const { record } = view;
  const channels = grouped(record.predictions, ({ channel }) => channel);
  const drawn = channels.map((logs) => predictionFigure(record, logs));
  const provenance = facts([
    ["Run file", view.run_file],
    ["Fitted to", record.logs.join(", ")],
    ["Held out", record.test_logs.join(", ") || "The last fifth of each log"],
  ]);
  const configuration = listing("Resolved configuration", view.experiment_yaml);
  parent.dataset.subject = `${fileName(view.run_file)}: ${words(record.model.task)}, fitted to logs`;
  parent.append(
    block(
      "",
      block(
        "title",
        element("h1", {}, fileName(view.run_file)),
        element("p", {}, `${words(record.model.task)}, fitted to logs`),
      ),
      section("The fit", ...summaryCards(view)),
      section("Measured against predicted", ...drawn.map((figure) => figure.element)),
      section("Run", wideCard("How to repeat it", provenance, configuration)),
    ),
  );
  for (const figure of drawn) figure.draw();
}
