// Where a run came from. It changes when the run is resumed.
import { block, card, facts, listing, refill } from "./dom.js";
import { eventsOf } from "./events.js";
import { duration } from "./format.js";

export class ProvenancePanel {
  #facts = block("");
  #configuration = listing("Resolved configuration", "");
  element = Object.assign(card("How to repeat it", this.#facts, this.#configuration), {
    className: "card wide",
  });

  /** @param {RunView} run */
  update(run) {
    const starts = eventsOf(run, "STARTED");
    // Release 0.1.0 did not record its own start.
    const resumes = starts.slice(starts[0]?.detail === run.version ? 1 : 0);
    refill(
      this.#facts,
      facts([
        ["Run file", run.status.run_file],
        ["Seed", run.seed],
        ["Budget", run.options.budget],
        ["Begun", `${run.created} UTC`],
        ["Punctuate version", run.version],
        ...resumes
          .slice(-10)
          .map(
            ({ time, robot_seconds: seconds, detail }) =>
              /** @type {[string, string]} */ ([
                "Resumed",
                `${time} UTC, after ${duration(seconds)} of robot time, by version ${detail}`,
              ]),
          ),
      ]),
    );
    const text = /** @type {Element} */ (this.#configuration.lastElementChild);
    refill(text, new Text(run.experiment_yaml));
  }
}
