#include "learner/strategy/adaptive/bias.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace punctuate {
namespace {

double CountOf(const v1::Candidate& candidate) {
  return static_cast<double>(candidate.scores().count());
}

bool IsCompared(const v1::Candidate& candidate) {
  return candidate.rated() && CountOf(candidate) > 0;
}

Behaviour PlaceOf(const v1::Candidate& candidate) {
  return {candidate.behaviour().begin(), candidate.behaviour().end()};
}

}  // namespace

Bias::Bias(const v1::WorldDescription& robot, const v1::CandidatesState& state, double misfit)
    : robot_(robot),
      state_(state),
      misfit_(misfit),
      sizes_(robot.binary_score() ? SizesOfBinaryScores() : SizesOfGradedScores()),
      process_(Fit()) {}

// These are too coarse to show the size of a bias, so the misfit of the traces sets it.
Bias::Sizes Bias::SizesOfBinaryScores() const {
  // Two successes and four failures keep a run of one or the other from looking certain.
  double successes = 2;
  double count = 6;
  double episodes = 0;
  for (const v1::Candidate& candidate : state_.candidates()) {
    episodes += CountOf(candidate);
    if (!candidate.finalist()) continue;
    count += CountOf(candidate);
    successes += candidate.scores().mean() * CountOf(candidate);
  }
  const double rate = std::min(successes / count, 0.99);
  const double noise = std::pow(robot_.episodes_per_fitness(), 2) * rate * (1 - rate);
  // Scores alone show less of a misfit than traces do.
  const double size = (robot_.trace_channels().empty() ? 2.5 : 0.8) * misfit_;
  // A search over a policy's many weights exploits errors that are too small to show in traces.
  const double least = robot_.encoding().has_policy() ? 0.05 : 0.016;
  const double shared = noise * std::pow(std::clamp(size, least, 0.25), 2);
  // Controllers good enough to be compared are mostly hurt or helped alike.
  return {.noise = noise,
          .shared = shared,
          .behavioural = shared / 9,
          // A fit to few episodes may have missed an explanation of them.
          .degrees_of_freedom = episodes + 3};
}

// By the method of moments, helped by a guess from how far the fitnesses lie above the baseline.
// No offset or unit of the score changes any ratio of them.
Bias::Sizes Bias::SizesOfGradedScores() const {
  const double scale = std::pow(robot_.episodes_per_fitness(), 2);
  Sample modelled;
  Sample residuals;
  double squares = 0;
  double repeats = 0;
  for (const v1::Candidate& candidate : state_.candidates()) {
    if (candidate.rated()) modelled.Add(candidate.model_fitness());
    if (!IsCompared(candidate)) continue;
    residuals.Add(Residual(candidate));
    squares += scale * candidate.scores().sum_of_squares();
    repeats += CountOf(candidate) - 1;
  }
  const double height = state_.has_baseline() ? modelled.mean() - state_.baseline() : 0;
  const double guess = std::max((std::pow(height, 2) + std::pow(modelled.Deviation(), 2) +
                                 std::pow(residuals.Deviation(), 2)) /
                                    16,
                                1e-100);
  // The guess may be off by orders of magnitude, so it counts as one repeat on a log scale.
  const double least = 1e-8 * guess;
  const double measured = std::max(squares / std::max(repeats, 1.0), least);
  const double noise =
      robot_.deterministic() ? least : guess * std::pow(measured / guess, repeats / (repeats + 1));
  const double expected = guess * std::clamp(4 * misfit_, 0.01, 1.0);
  double excess = 0;
  for (const v1::Candidate& candidate : state_.candidates()) {
    if (!IsCompared(candidate)) continue;
    excess += std::pow(Residual(candidate) - residuals.mean(), 2) - noise / CountOf(candidate);
  }
  const double apart =
      (std::max(excess, 0.0) + 2 * expected) / static_cast<double>(residuals.count() + 2);
  return {.noise = noise,
          .shared = expected + std::pow(residuals.mean(), 2),
          .behavioural = apart / 2,
          .own = apart / 2,
          .degrees_of_freedom = repeats + 4};
}

GaussianProcess Bias::Fit() const {
  std::vector<GaussianProcess::Observation> observations;
  for (const v1::Candidate& candidate : state_.candidates()) {
    if (!IsCompared(candidate)) continue;
    observations.push_back(
        {PlaceOf(candidate), Residual(candidate),
         NoiseOf(candidate) / CountOf(candidate) + sizes_.own + candidate.model_variance()});
  }
  return {{.length = 0.3,
           .deviation = std::sqrt(sizes_.behavioural),
           .offset_deviation = std::sqrt(sizes_.shared)},
          std::move(observations)};
}

double Bias::Residual(const v1::Candidate& candidate) const {
  return candidate.scores().mean() * robot_.episodes_per_fitness() - candidate.model_fitness();
}

double Bias::OwnWeight(const v1::Candidate& candidate) const {
  const double own = (sizes_.own + candidate.model_variance()) * CountOf(candidate);
  return own / (own + NoiseOf(candidate));
}

double Bias::NoiseOf(const v1::Candidate& candidate) const {
  if (robot_.binary_score() || CountOf(candidate) < 2) return sizes_.noise;
  // Some controllers are steadier than others. What all have in common counts as a few repeats.
  constexpr double kCommonRepeats = 4;
  const double squares =
      std::pow(robot_.episodes_per_fitness(), 2) * candidate.scores().sum_of_squares();
  return (squares + kCommonRepeats * sizes_.noise) / (CountOf(candidate) - 1 + kCommonRepeats);
}

double Bias::Correct(double fitness, const Behaviour& behaviour) const {
  if (robot_.signed_score()) return fitness + process_.Mean(behaviour);
  // Early in a search, nearly all score 0. The least bias would then decide among them, and breed
  // for whatever behaviour it favours.
  return fitness == 0 ? 0 : std::max(fitness + process_.Mean(behaviour), 0.0);
}

GaussianProcess::Belief Bias::FitnessOf(const v1::Candidate& candidate) const {
  const GaussianProcess::Belief bias = process_.Predict(PlaceOf(candidate));
  const double weight = OwnWeight(candidate);
  const double own = weight == 0 ? 0 : weight * (Residual(candidate) - bias.mean);
  return {candidate.model_fitness() + bias.mean + own,
          (1 - weight) * ((1 - weight) * bias.variance + sizes_.own + candidate.model_variance())};
}

std::vector<const v1::Candidate*> Bias::Ranking(double optimism) const {
  // Where the robot's scores can tell, only a higher one unseats a start.
  double to_beat = -HUGE_VAL;
  for (const v1::Candidate& each : state_.candidates()) {
    if (optimism == 0 && !robot_.binary_score() && each.start() && each.finalist() &&
        IsCompared(each)) {
      to_beat = std::max(to_beat, each.scores().mean());
    }
  }
  std::vector<std::pair<double, const v1::Candidate*>> upper_bounds;
  for (const v1::Candidate& candidate : state_.candidates()) {
    if (!candidate.finalist() || !candidate.rated()) continue;
    const GaussianProcess::Belief fitness = FitnessOf(candidate);
    // A short rating on the model is no reason to try a controller on the robot.
    const double variance =
        fitness.variance - (1 - OwnWeight(candidate)) * candidate.model_variance();
    const double bound = fitness.mean + optimism * std::sqrt(std::max(variance, 0.0));
    const double scored = CountOf(candidate) > 0 ? candidate.scores().mean() : -HUGE_VAL;
    upper_bounds.emplace_back(scored < to_beat ? -HUGE_VAL : bound, &candidate);
  }
  std::stable_sort(upper_bounds.begin(), upper_bounds.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<const v1::Candidate*> ranking(upper_bounds.size());
  for (size_t i = 0; i < upper_bounds.size(); ++i) ranking[i] = upper_bounds[i].second;
  return ranking;
}

}  // namespace punctuate
