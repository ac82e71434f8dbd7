#include "learner/search/policy_search.h"

#include <algorithm>
#include <cmath>

#include "core/config.h"
#include "core/controller.h"
#include "core/model/policy.h"
#include "learner/search/race.h"

namespace punctuate {
namespace {

// Of a weight, whose input is scaled to about 1.
constexpr double kReach = 8;
// A frequency ranges over this factor to either side of the form's.
constexpr double kFrequencyRange = 25;
// The same where the model has given its commands' scales, and so its gait's. One slow lunge would
// otherwise pass for a gait.
constexpr double kKnownFrequencyRange = 3;

class PolicySearch : public Search {
 public:
  explicit PolicySearch(const v1::PolicyEncoding& encoding)
      : form_(encoding.form()), units_(NumbersOf(form_)), centres_(units_.size()) {
    std::fill(units_.begin() + form_.frequencies_size(), units_.end(), 1);
    // A command that has a rest is searched about that, in units of its swing.
    const int weights = form_.layers().rbegin()->weights_size();
    const int each = weights / encoding.commands_size();
    size_t first = units_.size() - weights;
    for (const v1::Quantity& command : encoding.commands()) {
      if (command.uncertainty() > 0) {
        const double swing = 2 * command.uncertainty() / (command.max() - command.min());
        // Random feedback would drown the bias, so all of it together is half as large.
        std::fill_n(&units_[first], each,
                    form_.scales().empty() ? swing : swing / 2 / std::sqrt(each));
        units_[first + each - 1] = swing;
        centres_[first + each - 1] = RestingSum(command);
        gait_ = form_.scales().empty();
      }
      first += each;
    }
  }

  absl::Status Begin(const SearchKind& kind, v1::Experiment experiment,
                     const v1::WorldDescription& world) {
    ASSIGN_OR_RETURN(const auto starts, StartsOf(experiment, world.encoding()));
    SetStarts(starts, *experiment.mutable_controller());
    // Most of the range is for a few high gains. A race tries several steps by itself.
    const bool race = SameName(kind.name, "race");
    if (!race) experiment.mutable_cma()->set_step(experiment.cma().step() / 4);
    v1::WorldDescription vectors = world;
    v1::VectorEncoding& vector = *vectors.mutable_encoding()->mutable_vector();
    vector.set_size(units_.size());
    vector.set_min(-kReach);
    vector.set_max(kReach);
    ASSIGN_OR_RETURN(search_, (race && gait_ ? MakeChaoticRace : kind.make)(experiment, vectors));
    Convert();
    return absl::OkStatus();
  }

  const Population& Ask() const override { return population_; }

  v1::Controller Tell(std::span<const double> fitness) override {
    v1::Controller best = search_->Tell(fitness);
    ToPolicy(best.vector(), best);
    Convert();
    return best;
  }

  bool Converged() const override { return search_->Converged(); }

  std::string Save() const override { return search_->Save(); }

  bool Restore(const std::string& saved) override {
    if (!search_->Restore(saved)) return false;
    Convert();
    return true;
  }

 private:
  double FrequencyRange() const { return gait_ ? kKnownFrequencyRange : kFrequencyRange; }
  bool IsFrequency(size_t index) const { return std::cmp_less(index, form_.frequencies_size()); }

  // Gives the inner search those of the form's shape, as vectors.
  void SetStarts(std::span<const v1::Controller> starts, v1::ControllerOptions& options) {
    std::vector<std::vector<double>> alike;
    for (const v1::Controller& start : starts) {
      if (!SameShape(start.policy(), form_)) continue;
      auto& numbers = alike.emplace_back(NumbersOf(WithScalesOf(form_, start.policy())));
      // A start's weights may be of any size.
      for (size_t i = form_.frequencies_size(); i < numbers.size(); ++i) {
        numbers[i] -= centres_[i];
        units_[i] = std::max(units_[i], 2 * std::abs(numbers[i]) / kReach);
      }
    }
    options.clear_start();
    for (const std::vector<double>& numbers : alike) {
      v1::Controller vector;
      for (size_t i = 0; i < numbers.size(); ++i) {
        const double ratio = numbers[i] == units_[i] ? 1 : numbers[i] / units_[i];
        const double value = IsFrequency(i)
                                 ? kReach * std::log(std::abs(ratio)) / std::log(FrequencyRange())
                                 : ratio;
        vector.mutable_vector()->add_values(std::clamp(value, -kReach, kReach));
      }
      options.add_start(ControllerText(vector));
    }
  }

  // `vector` may be the controller's own.
  void ToPolicy(const v1::Vector& vector, v1::Controller& controller) const {
    std::vector<double> numbers(vector.values().begin(), vector.values().end());
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (IsFrequency(i)) numbers[i] = std::pow(FrequencyRange(), numbers[i] / kReach);
      numbers[i] = centres_[i] + numbers[i] * units_[i];
    }
    *controller.mutable_policy() = WithNumbers(form_, numbers);
  }

  void Convert() {
    const Population& vectors = search_->Ask();
    population_.parents = vectors.parents;
    population_.batch.clear_trials();
    for (const v1::Trial& each : vectors.batch.trials()) {
      v1::Trial& trial = *population_.batch.add_trials();
      trial.set_seed(each.seed());
      trial.set_episodes(each.episodes());
      ToPolicy(each.controller().vector(), *trial.mutable_controller());
    }
  }

  const v1::Policy form_;
  // A number is its centre, plus the vector's value times its unit.
  std::vector<double> units_;
  std::vector<double> centres_;
  // Oscillators, for commands whose scales the model has given.
  bool gait_ = false;
  std::unique_ptr<Search> search_;
  Population population_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Search>> MakePolicySearch(const SearchKind& kind,
                                                         const v1::Experiment& experiment,
                                                         const v1::WorldDescription& world) {
  auto search = std::make_unique<PolicySearch>(world.encoding().policy());
  RETURN_IF_ERROR(search->Begin(kind, experiment, world));
  return search;
}

}  // namespace punctuate
