import { ChampionPanel } from "./champion.js";
import { block, section } from "./dom.js";
import { Figure } from "./figure.js";
import { FitnessPanel, agreementPlot, parametersPlot } from "./fitness.js";
import { fileName } from "./format.js";
import { LandscapePanel } from "./landscape.js";
import { LivePanel } from "./live.js";
import { progressPlot } from "./progress.js";
import { ProvenancePanel } from "./provenance.js";
import { ReferencePanel } from "./references.js";
import { ReplayPanel } from "./replay.js";
import { StatusPanel, runText } from "./status.js";
import { renumberChannels } from "./trace.js";

/** One run, on the dashboard or in a report. Add `element` to the page before `update`. */
export class RunPage {
  status = new StatusPanel();
  live = new LivePanel();
  #fitness = new FitnessPanel();
  #progress = new Figure("Champion by robot time", { height: 340 });
  #agreement = new Figure("Measured against predicted", { height: 340 });
  #provenance = new ProvenancePanel();
  #parameters = new Figure("Fitted model");
  #isLandscape;
  #champion;
  #references;
  #referenceSection;

  /** @param {RunView} run @param {ReplaySource} source */
  constructor(run, source) {
    this.#isLandscape = run.status.strategy === "landscape";
    this.replay = new ReplayPanel(source);
    this.#champion = new ChampionPanel();
    this.#references = this.#isLandscape ? new LandscapePanel() : new ReferencePanel();
    const title = this.#isLandscape ? "Landscape" : "Reference individuals";
    this.#referenceSection = section(title, ...this.#references.elements);
    const robot = section("On the robot", this.live.element, ...this.replay.elements);
    const sections = this.#isLandscape
      ? [this.#referenceSection, robot]
      : [
          section("Is the robot getting better?", this.#progress.element, this.#agreement.element),
          robot,
          section("The search", ...this.#fitness.elements),
          this.#referenceSection,
          section("Champion", ...this.#champion.elements),
          section("The model", this.#parameters.element),
        ];
    this.element = block(
      "",
      this.status.element,
      ...sections,
      section("Run", this.#provenance.element),
    );
    this.element.dataset.subject = `${fileName(run.status.run_file)}: ${runText(run)}`;
    this.#progress.element.classList.add("leads");
  }

  /** @param {RunView} run */
  async update(run) {
    renumberChannels(run);
    this.#provenance.update(run);
    this.#referenceSection.hidden = run.readings.length === 0;
    if (run.readings.length > 0) this.#references.update(run);
    if (!this.#isLandscape) {
      this.#progress.show(progressPlot(run));
      this.#fitness.update(run);
      this.#champion.update(run);
      this.#agreement.show(agreementPlot(run));
      this.#parameters.show(parametersPlot(run.status.champion));
    }
    await this.replay.update(run);
  }
}
