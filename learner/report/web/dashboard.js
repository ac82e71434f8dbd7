// Follows a running learner.
import { block, element, refill, withCommand } from "./dom.js";
import { fileName } from "./format.js";
import { RunPage } from "./run.js";
import { callsForHelp, hasEnded, stateText } from "./status.js";

// History is fetched and drawn for about this share of the time, so that watching takes little
// from learning. The rests in between have limits, since a busy machine makes all work seem long.
const HISTORY_SHARE = 0.015;
const SHORTEST_REST_MILLISECONDS = 2000;
const LONGEST_REST_MILLISECONDS = 10000;
const RETRY_MILLISECONDS = 1500;

/** @param {string} path */
async function ask(path) {
  const silent = () => {
    throw new Error(
      "The learner does not answer: it has been killed, or the connection to its machine is lost",
    );
  };
  const response = await fetch(path, { signal: AbortSignal.timeout(30000) }).catch(silent);
  if (response.ok) return response.json().catch(silent);
  throw new Error(`The learner cannot read its run: ${await response.text()}`);
}

function waitToRetry() {
  return new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
}

/** @param {RunStatus} status Of a run that has ended. */
function farewells({ state, resume_command: resume, report_command: report }) {
  return [
    ...(state === "STOPPED"
      ? [`This page will follow the run again. To go on, run: ${resume}`]
      : []),
    `The learner has ended. For other replays and a file to keep, run: ${report}`,
  ];
}

/** Changes whenever there may be more history. @param {RunStatus} status */
function progressOf({ generation, robot_episodes, punctuations, champion }) {
  return String([
    generation,
    robot_episodes,
    punctuations,
    champion?.controller,
    champion?.estimated_fitness,
  ]);
}

/** In the tab's title too, for those who are in another. @param {string[]} calls
 * @param {RunStatus} status */
function raiseAlarm(calls, status) {
  const alarm = /** @type {HTMLElement} */ (document.getElementById("alarm"));
  alarm.hidden = calls.length === 0;
  const heading = element("strong", {}, "⚠ Help needed");
  refill(alarm, block("", heading, ...calls.map((call) => element("p", {}, ...withCommand(call)))));
  const state = calls.length > 0 ? "⚠ HELP NEEDED" : stateText(status.state);
  const title = `${state} · ${fileName(status.run_file)} · Punctuate`;
  if (document.title !== title) document.title = title;
}

/** @param {HTMLElement} main */
export async function showDashboard(main) {
  /** @type {{page: RunPage, run: RunView, status: RunStatus} | undefined} */
  let shown;
  let [drawnAt, rest] = [0, 0];
  // The learner that answers next may have resumed the run with another budget.
  let wasLost = false;
  const nextQuery = () => {
    if (!shown || wasLost) return "history";
    const behind = progressOf(shown.run.status) !== progressOf(shown.status);
    const idle = ["PAUSED", "WAITING_FOR_ROBOT"].includes(shown.status.state);
    const due = performance.now() - drawnAt > Math.max(idle ? 0 : rest, SHORTEST_REST_MILLISECONDS);
    if (behind && due && !document.hidden) return "history";
    const moving = shown.status.robots.some(({ live }) => live.length > 0);
    return moving && !document.hidden ? "soon" : "";
  };
  for (;;) {
    const began = performance.now();
    /** @type {LiveState} */
    let state;
    try {
      state = await ask(`state?${nextQuery()}`);
    } catch (error) {
      const cause = /** @type {Error} */ (error).message;
      if (!shown) {
        main.replaceChildren(block("empty", `${cause}. This page keeps trying.`));
      } else if (!hasEnded(shown.status)) {
        const status = { ...shown.status, state: "UNKNOWN" };
        shown.page.status.update(shown.run, status);
        const advice = `This page keeps trying. If the learner has gone, run: ${status.resume_command}`;
        raiseAlarm([`${cause}. What is shown may be out of date.`, advice], status);
      }
      wasLost = true;
      await waitToRetry();
      continue;
    }
    wasLost = false;
    const { status } = state;
    const ended = hasEnded(status);
    // The run has been resumed, or another has taken over the port.
    if (
      shown &&
      (shown.status.run_file !== status.run_file || (hasEnded(shown.status) && !ended))
    ) {
      for (const chart of Object.values(Chart.instances)) chart.destroy();
      shown = undefined;
      if (!state.run) continue;
    }
    const run = /** @type {RunView} */ (state.run ?? shown?.run);
    const page =
      shown?.page ??
      new RunPage(run, {
        fetch: (trial, episode) => ask(`replay?trial=${trial}&episode=${episode}`),
      });
    if (!shown) main.replaceChildren(page.element);
    const first = !shown;
    shown = { page, run, status };

    page.status.update(run, status, ended ? farewells(status) : []);
    raiseAlarm(callsForHelp(status), status);
    page.live.update(run, status);
    if (ended) {
      page.live.element.hidden = true;
      page.replay.close(run.replays);
      await page.update(run);
      await waitToRetry();
      continue;
    }
    if (!state.run) continue;
    await page.update(run);
    drawnAt = performance.now();
    // The first drawing also compiles the page's code.
    rest = first ? 0 : Math.min((drawnAt - began) / HISTORY_SHARE, LONGEST_REST_MILLISECONDS);
  }
}
