#include "learner/fit/parameter_fitter.h"

#include <algorithm>
#include <cmath>

#include "learner/fit/findings.h"
#include "learner/fit/fit_effort.h"
#include "learner/fit/posterior.h"
#include "learner/fit/probes.h"
#include "learner/fit/replay_evidence.h"
#include "learner/fit/score_evidence.h"

namespace punctuate {
namespace {

// A fit to this many episodes is a good start for the next.
constexpr uint64_t kEpisodesOfGoodStart = 6;
// Enough to show how wide the posterior is.
constexpr int kDrawsFromSample = 4;
constexpr int kDrawsFromSurface = 60;
// Each surface's step is half the one before. Over a shorter one, a rough model would show only its
// roughness.
constexpr double kLastSurfaceStep = 0.5;
// Scores alone can never show that the model is right.
constexpr double kLeastMisfitOfScores = 0.05;

// At most `most` of them, evenly spread.
template <typename Item>
std::vector<Item> SampleOf(const std::vector<Item>& items, size_t most) {
  std::vector<Item> sample(std::min(items.size(), most));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = items[i * items.size() / sample.size()];
  return sample;
}

// The mean of an ensemble that has several modes may lie in none. Its first member is in the best.
double MisfitOf(Evidence& evidence, const Ensemble& ensemble) {
  const auto& first = ensemble[0].values();
  return std::min(evidence.Misfit(MeanOf(ensemble)),
                  evidence.Misfit(std::span(first.data(), first.size())));
}

class ParameterFitter : public Fitter {
 public:
  ParameterFitter(World& model, const v1::WorldDescription& robot, TraceReader read_traces)
      : model_(model),
        robot_(robot),
        read_traces_(std::move(read_traces)),
        efforts_(model.Describe(), read_traces_ != nullptr) {}

  absl::StatusOr<v1::FittedModel> Fit(const RobotData& data, const v1::FittedModel& start,
                                      uint64_t seed, std::stop_token stop) override {
    const v1::WorldDescription& model = model_.Describe();
    Random random(seed);
    v1::FittedModel fitted;
    Ensemble& ensemble = *fitted.mutable_ensemble() = start.ensemble();
    if (ensemble.empty()) ensemble = DrawFromPrior(model, efforts_.prior_draws, random);
    fitted.set_misfit(1);
    if (data.episodes.empty()) return fitted;

    const bool traced = !TracesOf(data).empty();
    const FitEffort& effort = traced ? efforts_.from_traces : efforts_.from_scores;
    ModelRuns runs(model_, stop);
    const bool good_start = start.episodes() >= kEpisodesOfGoodStart;
    const std::unique_ptr<Evidence> evidence =
        effort.surfaces > 0 ? DrawOnSurfaces(data, effort, good_start, runs, random, stop, ensemble)
                            : DrawOnModel(data, effort, good_start, runs, random, stop, ensemble);
    fitted.set_misfit(std::max(MisfitOf(*evidence, ensemble), traced ? 0 : kLeastMisfitOfScores));
    RETURN_IF_ERROR(runs.status());
    fitted.set_episodes(data.episodes.size());
    DescribeFit(model, robot_, traced, fitted);
    // A surface gives more draws than the model can be run on.
    const auto kept = SampleOf(std::vector(ensemble.begin(), ensemble.end()), effort.draws);
    ensemble.Assign(kept.begin(), kept.end());
    return fitted;
  }

  absl::StatusOr<double> Misfit(const RobotData& data, const v1::FittedModel& fitted,
                                std::stop_token stop) override {
    if (data.episodes.empty()) return 0;
    ModelRuns runs(model_, stop);
    Random random(0);
    const double misfit = MisfitOf(*Read(data, SIZE_MAX, runs, random), fitted.ensemble());
    RETURN_IF_ERROR(runs.status());
    return misfit;
  }

  absl::StatusOr<std::vector<v1::Trial>> ChooseProbes(const v1::FittedModel& fitted,
                                                      std::vector<v1::Trial> options, int count,
                                                      std::stop_token stop) override {
    if (read_traces_) {
      return MostInformative(model_, read_traces_, fitted.ensemble(), options, count, stop);
    }
    options.resize(count);
    return options;
  }

  bool UsesTrace(const v1::Episode& episode) const override {
    return episode.has_trace() && (read_traces_ || CanReplay(model_.Describe(), robot_, episode));
  }

 private:
  // Each of these two replaces the ensemble with new draws, and returns what they were drawn from.
  std::unique_ptr<Evidence> DrawOnModel(const RobotData& data, const FitEffort& effort,
                                        bool good_start, ModelRuns& runs, Random& random,
                                        const std::stop_token& stop, Ensemble& ensemble) const {
    const v1::WorldDescription& model = model_.Describe();
    std::unique_ptr<Evidence> evidence = Read(data, effort.sample, runs, random);
    const Posterior posterior(model, *evidence, stop);
    int warm_up = good_start ? effort.warm_up / 2 : effort.warm_up;
    if (effort.mode_generations > 0) {
      ensemble = posterior.FindMode(ensemble, effort.mode_generations, random);
      warm_up = 1;
    }
    const size_t traces = TracesOf(data).size();
    const size_t size = traces > 0 ? traces : GroupByController(data.episodes).size();
    const bool sampled = size > effort.sample;
    ensemble = posterior.DrawFromChains(ensemble, good_start ? 1 : effort.chains, warm_up,
                                        sampled ? kDrawsFromSample : effort.draws, random);
    if (sampled) {
      evidence = Read(data, size, runs, random);
      ensemble = Posterior(model, *evidence, stop)
                     .Draw(ensemble, /*warm_up=*/1, effort.draws, random, /*near_start=*/true);
    }
    return evidence;
  }

  std::unique_ptr<Evidence> DrawOnSurfaces(const RobotData& data, const FitEffort& effort,
                                           bool good_start, ModelRuns& runs, Random& random,
                                           const std::stop_token& stop, Ensemble& ensemble) const {
    const std::vector<EpisodeGroup> controllers =
        SampleOf(GroupByController(data.episodes), effort.sample);
    std::unique_ptr<Evidence> evidence;
    for (int to_come = good_start ? 0 : effort.surfaces - 1; to_come >= 0; --to_come) {
      evidence = MakeSurfaceEvidence(runs, controllers,
                                     {MeanOf(ensemble), std::ldexp(kLastSurfaceStep, to_come)});
      ensemble = Posterior(model_.Describe(), *evidence, stop)
                     .Draw(ensemble, effort.warm_up, kDrawsFromSurface, random);
    }
    return evidence;
  }

  EpisodeGroup TracesOf(const RobotData& data) const {
    EpisodeGroup traces;
    for (const RobotEpisode& each : data.episodes) {
      if (UsesTrace(each.episode)) traces.push_back(&each);
    }
    return traces;
  }

  // What up to `most` traces say, or if there are none the scores of as many controllers.
  std::unique_ptr<Evidence> Read(const RobotData& data, size_t most, ModelRuns& runs,
                                 Random& random) const {
    const EpisodeGroup traces = SampleOf(TracesOf(data), most);
    if (traces.empty()) {
      return MakeScoreEvidence(runs, SampleOf(GroupByController(data.episodes), most),
                               random.Bits());
    }
    if (!read_traces_) return MakeReplayEvidence(runs, traces);
    std::vector<v1::Episode> episodes(traces.size());
    for (size_t i = 0; i < traces.size(); ++i) episodes[i] = traces[i]->episode;
    return read_traces_(episodes);
  }

  World& model_;
  const v1::WorldDescription& robot_;
  const TraceReader read_traces_;
  const FitEfforts efforts_;
};

}  // namespace

std::unique_ptr<Fitter> MakeParameterFitter(World& model, const v1::WorldDescription& robot,
                                            TraceReader read_traces) {
  return std::make_unique<ParameterFitter>(model, robot, std::move(read_traces));
}

}  // namespace punctuate
