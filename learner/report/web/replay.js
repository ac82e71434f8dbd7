import { StickFigure } from "./body.js";
import { block, button, chooser, element, numberField, offer, withCommand } from "./dom.js";
import { Figure } from "./figure.js";
import { count, counted, figures, quantityTitle, rangesText, words } from "./format.js";
import { outline } from "./paint.js";
import { scenePlot } from "./scene.js";
import { greatest } from "./series.js";
import { BLUE, INK, MUTED, VERMILION } from "./styles.js";
import { Trace } from "./trace.js";

const SPEEDS = [4, 1, 16];
const SLIDER_STEPS = 1000;

/** @param {RunView} run @param {Replay} replay @returns {import("./scene.js").Actor[]} */
function actorsOf({ robot, model }, replay) {
  const tracks = [
    { world: robot, track: replay.robot, label: "Robot", colour: INK },
    { world: model, track: replay.fitted, label: "Fitted model", colour: VERMILION, dash: [6, 3] },
    { world: model, track: replay.modelled, label: "Model", colour: BLUE, dash: [2, 3] },
  ];
  return tracks.flatMap(({ world, track, label, ...style }) => {
    if (!world || !track?.values) return [];
    const outcome = track.score > 0 ? "succeeds" : "fails";
    const result = robot.binary_score ? outcome : `scores ${figures(track.score)}`;
    return [{ ...style, label: `${label} ${result}`, trace: Trace.of(world, track) }];
  });
}

/** @param {Replay} replay */
function episodeName({ trial, episode, episodes }) {
  return `Trial ${count(trial)}${episodes > 1 ? `, episode ${episode + 1}` : ""}`;
}

/** Which episodes a report holds, if not all, and how to get others. @param {RunView} run */
function omissionsText({ replays, status, last_trial: last }) {
  if (replays.length >= Number(status.robot_episodes)) return "";
  const trials = replays.map(({ trial }) => Number(trial));
  const held = trials.length > 0 ? `, from trials ${rangesText(trials)}` : "";
  const first = Array.from(trials, (_, i) => i + 1).find((id) => !trials.includes(id)) ?? 1;
  const range = `${first}-${Math.min(first + 9, Number(last))}`;
  return `This report holds ${count(replays.length)} of the ${counted(status.robot_episodes, "episode")}${held}. For every episode of some trials, run: ${status.report_command} --replays 2000 --trials ${range}`;
}

/** One robot episode with the model's prediction: from above, and a channel at a time. */
export class ReplayPanel {
  /** @type {RunView | undefined} */
  #run;
  /** @type {import("./scene.js").Actor[]} */
  #actors = [];
  #time = 0;
  #end = 0;
  #frame = 0;
  #follow = element("input", {
    type: "checkbox",
    checked: true,
    ariaLabel: "Follow the newest",
    onchange: () => this.#run && this.update(this.#run),
  });
  #shown = "";
  #caption = "";
  #source;
  #stored = chooser("Episode", [], () => this.#choose());
  #trial = numberField("Trial", () => {
    this.#episode.input.value = "1";
    this.#choose();
  });
  #episode = numberField("Episode", () => this.#choose());
  #channel = chooser("Channel", [], () => this.#drawChannel());
  #speed = chooser(
    "Speed",
    SPEEDS.map((speed) => `${speed}×`),
    () => {},
  );
  #play = button("Play", () => (this.#frame ? this.#pause() : this.#start()), "Play or pause");
  #clock = element("output");
  #slider = element("input", {
    type: "range",
    max: String(SLIDER_STEPS),
    ariaLabel: "Time in the episode",
    oninput: () => {
      this.#stopFollowing();
      this.#pause();
      this.#seek((this.#slider.valueAsNumber / SLIDER_STEPS) * this.#end);
    },
  });
  #player = block("player", this.#play, this.#slider, this.#clock, this.#speed);
  #picker = block("controls");
  #omissions = element("p", { className: "remark" });
  #scene = new Figure("Replay", {
    controls: [this.#picker],
    footer: [this.#player, this.#omissions],
    height: 400,
  });
  #channels = new Figure("Trace", { controls: [this.#channel], height: 300 });
  #body = new StickFigure("Body");
  elements = [this.#scene.element, this.#body.element, this.#channels.element];

  /** @param {ReplaySource} source */
  constructor(source) {
    this.#source = source;
    this.#offerStored();
    const follow = element("label", {}, this.#follow, "Follow the newest");
    this.#picker.append(
      ...(source.stored ? [this.#stored] : [this.#trial.label, this.#episode.label, follow]),
    );
  }

  /** @param {RunView} run */
  async update(run) {
    if (!this.#run) {
      const names = run.robot.trace_channels.map(({ name }) => name);
      offer(this.#channel, names.filter((name) => name !== "time").map(words));
      if (this.#source.stored) this.#omissions.append(...withCommand(omissionsText(run)));
    }
    this.#run = run;
    const newest = run.trials.findLast((trial) => trial.episodes_scored > 0);
    this.#picker.hidden = !newest;
    this.#trial.input.max = run.last_trial;
    if (!newest) return this.#showNothing("No episode has been run on the robot yet.");
    const name = `${newest.id} ${newest.episodes_scored}`;
    const typing = [this.#trial, this.#episode].some(({ input }) => input.matches(":focus"));
    if (!this.#follow.checked || typing || name === this.#shown) return;
    this.#shown = name;
    this.#trial.input.value = newest.id;
    this.#episode.input.value = String(newest.episodes_scored);
    await this.#load();
  }

  /** The learner has gone, and left only these. @param {Replay[]} stored */
  close(stored) {
    this.#source = { stored };
    this.#trial.label.remove();
    this.#episode.label.remove();
    this.#follow.parentElement?.remove();
    this.#offerStored();
    this.#shown = "";
  }

  #offerStored() {
    offer(this.#stored, this.#source.stored?.map(episodeName) ?? []);
    this.#stored.selectedIndex = this.#stored.length - 1;
  }

  #stopFollowing() {
    this.#follow.checked = false;
    this.#shown = "";
  }

  #choose() {
    this.#stopFollowing();
    this.#load();
  }

  async #load() {
    const { stored, fetch } = this.#source;
    if (!fetch) {
      const replay = stored?.[this.#stored.selectedIndex];
      return replay ? this.#show(replay) : this.#showNothing("This report holds no replays.");
    }
    const asked = () =>
      [this.#trial, this.#episode].map(({ input }) => Math.trunc(input.valueAsNumber));
    const [trial, episode] = asked();
    if (!(trial >= 1 && episode >= 1))
      return this.#showNothing("Trials and episodes count from 1.");
    try {
      const replay = await fetch(trial, episode - 1);
      // Answers can overtake each other.
      if (String(asked()) === String([trial, episode])) this.#show(replay);
    } catch (error) {
      this.#shown = "";
      this.#showNothing(`${/** @type {Error} */ (error).message}.`);
    }
  }

  /** @param {string} reason */
  #showNothing(reason) {
    this.#pause();
    this.#actors = [];
    this.#player.hidden = this.#channels.element.hidden = true;
    this.#body.element.hidden = true;
    this.#scene.show(reason);
  }

  /** @param {Replay} replay */
  #show(replay) {
    const run = /** @type {RunView} */ (this.#run);
    this.#episode.input.max = String(Math.max(1, replay.episodes));
    if (!replay.robot?.values) return this.#showNothing(replay.note);
    this.#pause();
    this.#actors = actorsOf(run, replay);
    const [robot, ...predictions] = this.#actors.map(({ trace }) => trace);
    // A model may know its pose where the robot only counts its steps.
    for (const trace of predictions) trace.body = robot.body;
    this.#end = greatest(this.#actors.map(({ trace }) => trace.end));
    const placed = robot.body !== undefined;
    const caption = [
      `${episodeName(replay)}.`,
      this.#actors.length > 1
        ? "Each prediction runs the same controller from the same start."
        : "",
      replay.fitted ? `The fit is as it stood after trial ${count(replay.fitted_after)}.` : "",
      replay.recomputed ? "The run kept no trace, so the simulated robot ran it again." : "",
      replay.note,
    ].join(" ");
    this.#player.hidden = this.#channels.element.hidden = !placed;
    this.#picker.append(...(placed ? [] : [this.#channel]));
    this.#caption = placed ? `${episodeName(replay)}.` : caption;
    if (placed) this.#scene.show({ ...scenePlot(run, this.#actors, 1, () => this.#time), caption });
    if (run.body) {
      this.#player.hidden = false;
      this.#body.show(run.body.skeleton, robot, `${episodeName(replay)}, as measured.`);
    }
    this.#drawChannel();
    this.#seek(this.#end);
  }

  // With no poses to draw from above, the channel takes the scene's place.
  #drawChannel() {
    const channels = this.#run?.robot.trace_channels.filter(({ name }) => name !== "time");
    const channel = channels?.[this.#channel.selectedIndex];
    if (!channel || this.#actors.length === 0) return;
    const placed = !this.#channels.element.hidden;
    (placed ? this.#channels : this.#scene).show({
      x: { ...this.#actors[0].trace.timeAxis(), min: 0, max: this.#end },
      y: { title: quantityTitle(channel) },
      series: this.#actors.map(({ trace, ...style }) => ({
        ...style,
        points: trace.points(channel.name),
      })),
      caption: this.#caption,
      over: (context, x) => {
        const ends = [0, context.canvas.height].map((y) => [x(this.#time), y]);
        if (this.#time < this.#end) outline(context, ends, { colour: MUTED });
      },
    });
  }

  /** @param {number} time */
  #seek(time) {
    this.#time = Math.min(time, this.#end);
    this.#slider.valueAsNumber = (SLIDER_STEPS * this.#time) / this.#end || 0;
    this.#clock.value = `${this.#time.toFixed(1)} s`;
    this.#scene.repaint();
    this.#channels.repaint();
    this.#body.seek(this.#time);
  }

  #start() {
    this.#stopFollowing();
    if (this.#time >= this.#end) this.#time = 0;
    this.#play.textContent = "Pause";
    let before = performance.now();
    const step = () => {
      const now = performance.now();
      this.#seek(this.#time + (SPEEDS[this.#speed.selectedIndex] * (now - before)) / 1000);
      before = now;
      if (this.#time >= this.#end) return this.#pause();
      this.#frame = requestAnimationFrame(step);
    };
    step();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#play.textContent = "Play";
  }
}
