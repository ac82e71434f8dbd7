#include "learner/fit/score_evidence.h"

#include <cmath>
#include <optional>

#include "core/effort.h"
#include "core/evaluation.h"
#include "core/random.h"
#include "learner/fit/outcomes.h"

namespace punctuate {
namespace {

class ScoreEvidence : public Evidence {
 public:
  ScoreEvidence(ModelRuns& model, std::span<const EpisodeGroup> controllers, uint64_t seed,
                const ResponseSurface::Region* region)
      : model_(model), on_robot_(controllers.size()) {
    const v1::WorldDescription& description = model.Describe();
    Outcomes all;
    for (size_t k = 0; k < controllers.size(); ++k) {
      for (const RobotEpisode* each : controllers[k]) {
        AddOutcomes(each->episode, on_robot_[k]);
        AddOutcomes(each->episode, all);
      }
      v1::Trial& trial = *batch_.add_trials();
      *trial.mutable_controller() = controllers[k][0]->trial.controller();
      trial.set_id(k);
      trial.set_seed(Derive(seed, k));
      const int64_t wanted = std::min<int64_t>(12 + 4 * std::ssize(controllers[k]), 100);
      trial.set_episodes(description.deterministic()
                             ? 1
                             : std::max<int64_t>(Affordable(description, 0.005, wanted), 3));
    }
    if (region != nullptr) {
      surface_.emplace(description, *region, [&](std::span<const double> parameters) {
        return MeansOf(RunModel(parameters));
      });
    }
    // The robot's outcomes may all be equal, so the model's own count toward their spread.
    for (const Outcomes& on_model : surface_ ? OnModel(region->centre) : RunModel({})) {
      for (size_t i = 0; i < all.size(); ++i) all[i].Add(on_model[i].mean());
    }
    for (int i = 0; i < std::ssize(all); ++i) {
      const bool score = i == description.measurements_size();
      const double range =
          score ? 0 : description.measurements(i).max() - description.measurements(i).min();
      const double spread = score && description.binary_score() ? 1 : all[i].Deviation();
      least_deviations_.push_back(range > 0 ? 0.03 * range : std::max(0.2 * spread, 1e-50));
    }
  }

  double LogLikelihood(std::span<const double> parameters) override {
    if (model_.Describe().deterministic()) return LogLikelihoodOfUnknownNoise(parameters);
    double total = 0;
    // Student's t, since the spread is itself estimated from a few episodes.
    const bool ran = ForEachResidual(parameters, [&](size_t, double error, double variance) {
      total -= 3 * std::log1p(error * error / variance / 5) + std::log(variance) / 2;
    });
    return ran ? total : -HUGE_VAL;
  }

  double Misfit(std::span<const double> parameters) override {
    Sample far;
    ForEachResidual(parameters, [&](size_t, double error, double variance) {
      far.Add(error * error > 9 * variance ? 1 : 0);
    });
    return far.mean();
  }

 private:
  // A deterministic model shows no spread. The size of each outcome's errors is then integrated
  // out.
  double LogLikelihoodOfUnknownNoise(std::span<const double> parameters) {
    Outcomes squares(least_deviations_.size());
    // Errors under a tenth of the least deviation are all alike.
    const auto add = [&](size_t outcome, double error, double variance) {
      squares[outcome].Add(error * error + variance / 100);
    };
    if (!ForEachResidual(parameters, add)) return -HUGE_VAL;
    double total = 0;
    for (const Sample& sample : squares) {
      total -= static_cast<double>(sample.count() + 3) * std::log(sample.mean()) / 2;
    }
    return total;
  }

  static std::vector<double> MeansOf(const std::vector<Outcomes>& on_model) {
    std::vector<double> means;
    for (const Outcomes& outcomes : on_model) {
      for (const Sample& outcome : outcomes) means.push_back(outcome.mean());
    }
    return means;
  }

  // For each controller. Empty if the model fails.
  std::vector<Outcomes> OnModel(std::span<const double> parameters) {
    if (!surface_) return RunModel(parameters);
    const std::vector<double> means = surface_->At(parameters);
    const size_t each = model_.Describe().measurements_size() + 1;
    std::vector<Outcomes> on_model(means.size() / each, Outcomes(each));
    for (size_t i = 0; i < means.size(); ++i) on_model[i / each][i % each].Add(means[i]);
    return on_model;
  }

  // With no parameters, the model has its own.
  std::vector<Outcomes> RunModel(std::span<const double> parameters) {
    batch_.clear_ensemble();
    if (!parameters.empty()) {
      batch_.add_ensemble()->mutable_values()->Assign(parameters.begin(), parameters.end());
    }
    std::vector<Outcomes> on_model(on_robot_.size(),
                                   Outcomes(model_.Describe().measurements_size() + 1));
    const auto collect = [&](const v1::Event& event) {
      if (!event.has_episode()) return absl::OkStatus();
      if (event.episode().trial_id() >= on_model.size() ||
          !CheckEpisode(model_.Describe(), event.episode()).ok())
        return absl::DataLossError("a broken episode");
      AddOutcomes(event.episode(), on_model[event.episode().trial_id()]);
      return absl::OkStatus();
    };
    if (!model_.Run(batch_, collect)) on_model.clear();
    return on_model;
  }

  // Gives the outcome's number, the robot's mean less the model's, and the variance of that.
  template <typename Visit>
  bool ForEachResidual(std::span<const double> parameters, const Visit& visit) {
    const std::vector<Outcomes> on_model = OnModel(parameters);
    for (size_t k = 0; k < on_model.size(); ++k) {
      for (size_t i = 0; i < least_deviations_.size(); ++i) {
        const Sample& robot = on_robot_[k][i];
        const Sample& model = on_model[k][i];
        const double spread = std::pow(model.Deviation(), 2) + std::pow(least_deviations_[i], 2);
        visit(i, robot.mean() - model.mean(),
              spread / static_cast<double>(robot.count()) +
                  spread / static_cast<double>(model.count()));
      }
    }
    return !on_model.empty();
  }

  ModelRuns& model_;
  std::vector<Outcomes> on_robot_;
  // For each outcome. They follow its range or its spread, so that no unit or offset matters.
  std::vector<double> least_deviations_;
  v1::Batch batch_;
  std::optional<ResponseSurface> surface_;
};

}  // namespace

std::unique_ptr<Evidence> MakeScoreEvidence(ModelRuns& model,
                                            std::span<const EpisodeGroup> controllers,
                                            uint64_t seed) {
  return std::make_unique<ScoreEvidence>(model, controllers, seed, nullptr);
}

std::unique_ptr<Evidence> MakeSurfaceEvidence(ModelRuns& model,
                                              std::span<const EpisodeGroup> controllers,
                                              const ResponseSurface::Region& region) {
  return std::make_unique<ScoreEvidence>(model, controllers, /*seed=*/0, &region);
}

}  // namespace punctuate
