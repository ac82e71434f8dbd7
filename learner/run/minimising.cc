#include "learner/run/minimising.h"

#include <algorithm>

namespace punctuate {
namespace {

// Unlike -value, it never gives -0.
double Negated(double value) { return 0 - value; }

void NegateSummary(v1::FitnessSummary& summary) {
  summary.set_best(Negated(summary.best()));
  summary.set_mean(Negated(summary.mean()));
}

class NegatedWorld : public World {
 public:
  explicit NegatedWorld(std::unique_ptr<World> inner)
      : inner_(std::move(inner)), description_(inner_->Describe()) {
    description_.set_minimise(false);
    description_.set_signed_score(true);
    description_.set_binary_score(false);
  }

  const v1::WorldDescription& Describe() const override { return description_; }

  absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) override {
    v1::Event negated;
    const auto negate = [&](const v1::Event& event) {
      negated = event;
      if (negated.has_episode()) Negate(*negated.mutable_episode());
      return sink(negated);
    };
    return inner_->Run(batch, negate, std::move(stop));
  }

  absl::Status CheckConnection(const std::stop_token& stop) override {
    return inner_->CheckConnection(stop);
  }

 private:
  const std::unique_ptr<World> inner_;
  v1::WorldDescription description_;
};

}  // namespace

std::unique_ptr<World> AsMaximising(std::unique_ptr<World> world) {
  if (!world->Describe().minimise()) return world;
  return std::make_unique<NegatedWorld>(std::move(world));
}

void Negate(v1::Episode& episode) { episode.set_score(Negated(episode.score())); }

void Negate(RobotTrial& trial) {
  if (trial.model_fitness) trial.model_fitness = Negated(*trial.model_fitness);
  for (v1::Episode& episode : trial.episodes) Negate(episode);
  trial.evaluation.fitness = Negated(trial.evaluation.fitness);
}

void Negate(v1::Generation& generation) {
  if (generation.has_model()) NegateSummary(*generation.mutable_model());
  if (generation.has_corrected()) NegateSummary(*generation.mutable_corrected());
  if (generation.has_robot()) NegateSummary(*generation.mutable_robot());
}

void Negate(v1::Champion& champion) {
  champion.set_estimated_fitness(Negated(champion.estimated_fitness()));
  if (!champion.has_interval()) return;
  const v1::Interval interval = champion.interval();
  champion.mutable_interval()->set_low(Negated(interval.high()));
  champion.mutable_interval()->set_high(Negated(interval.low()));
}

void Negate(ReferenceLog& log) {
  for (auto& [trial, fitness] : log.fitness) fitness = Negated(fitness);
  for (v1::Reading& reading : log.readings) {
    const bool gauged_by_fitness = std::ranges::equal(reading.gauge(), reading.fitness());
    for (double& fitness : *reading.mutable_fitness()) fitness = Negated(fitness);
    if (gauged_by_fitness) *reading.mutable_gauge() = reading.fitness();
  }
}

}  // namespace punctuate
