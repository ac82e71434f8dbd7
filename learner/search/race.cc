#include "learner/search/race.h"

#include <algorithm>

#include "core/cma_es.h"
#include "core/parallel.h"
#include "learner/search/cma.h"
#include "learner/search/race_plan.h"
#include "punctuate/v1/race_state.pb.h"

namespace punctuate {
namespace {

// A rough landscape rewards following the best few, and learning its shape quickly.
constexpr CmaEs::Tuning kTuning = {.selected = 0.25, .active = true, .learning = 2, .damping = 1.5};
// Where the best few are mostly the lucky ones, the mean of the better half moves more surely.
constexpr CmaEs::Tuning kChaoticTuning = {
    .selected = 0.5, .active = true, .learning = 1, .damping = 1.5};
// Each run's first step, as a share of cma.step, since the scale of a good controller is unknown.
constexpr double kFreshSteps[RacePlan::kMostRuns] = {0.5, 0.125, 0.25,   0.125,
                                                     1,   0.25,  0.0625, 0.125};
constexpr double kNearSteps[RacePlan::kMostRuns] = {0.04, 0.1, 0.015, 0.06, 0.04, 0.1, 0.015, 0.25};
// A shorter one would be lost in the noise.
constexpr double kChaoticNearStep = 0.12;
// What a number one width from the middle costs, where a generation's ranks run from 0 to 1.
constexpr double kPriorCost = 0.0025;

// Ranks, less a Gaussian prior's cost. Without it, a network's weights drift until every unit is
// saturated. It has no unit, and it fades as the samples draw together, so it moves no optimum.
std::vector<double> RanksWithPrior(std::span<const double> fitness, const Eigen::MatrixXd& points,
                                   double width) {
  std::vector<double> sorted(fitness.begin(), fitness.end());
  std::ranges::sort(sorted);
  const double cost = kPriorCost / (width * width) /
                      std::sqrt(std::max(static_cast<double>(points.rows()) / 60, 1.0));
  std::vector<double> ranks;
  for (int i = 0; i < points.cols(); ++i) {
    const auto below = std::ranges::lower_bound(sorted, fitness[i]) - sorted.begin();
    // Those that tie with the worst stay tied, or a plateau would shrink the search.
    ranks.push_back(below == 0 ? -1e100
                               : static_cast<double>(below) / static_cast<double>(sorted.size()) -
                                     cost * (points.col(i).array() - 0.5).square().sum());
  }
  return ranks;
}

class Race : public Search {
 public:
  Race(const v1::Experiment& experiment, const v1::WorldDescription& world,
       const std::vector<v1::Controller>& starts, bool chaotic)
      : cube_(world.encoding().vector()),
        plan_(experiment, world, chaotic),
        tuning_(chaotic ? kChaoticTuning : kTuning),
        step_(experiment.cma().step()),
        random_(Derive(experiment.seed(), "race")) {
    // A short race could not catch up with a start from nothing.
    const int near = starts.empty() ? 0 : plan_.IsShort() ? plan_.runs() : (plan_.runs() + 1) / 2;
    for (int i = 0; i < near; ++i) {
      const Eigen::VectorXd start = cube_.PointOf(starts[i % starts.size()]);
      const double size = std::sqrt((start.array() - 0.5).square().mean());
      AddRun(start, step_ * (chaotic ? kChaoticNearStep : kNearSteps[i]),
             std::max(size, step_ / 4));
    }
    BeginRound(plan_.runs());
    population_.start = cube_.ControllerAt(cube_.Middle());
    Propose();
  }

  const Population& Ask() const override { return population_; }

  v1::Controller Tell(std::span<const double> fitness) override {
    Update(fitness);
    state_.set_generation(state_.generation() + 1);
    std::ranges::stable_sort(runs_, std::greater(), &Run::standing);
    const v1::Controller best = cube_.ControllerAt(runs_[0].cma.Centre());
    const uint32_t age = state_.generation() - state_.heat_start();
    if (plan_.restarts() && state_.heat() == 0 && age >= 30 && RunsAgree()) {
      state_.set_heat_length(age);
      state_.set_last_round(true);
    }
    if (age >= state_.heat_length()) EndHeat();
    population_.parents.clear();
    for (const Run& run : runs_) {
      const auto parent = [&] { return run.selected[random_.Below(run.selected.size())]; };
      for (int i = 0; i < run.cma.population(); ++i) {
        population_.parents.push_back({parent(), parent()});
      }
    }
    Propose();
    return best;
  }

  bool Converged() const override { return state_.converged(); }

  std::string Save() const override {
    v1::RaceState state = state_;
    for (const Run& run : runs_) {
      v1::RaceState::Run& saved = *state.add_runs();
      run.cma.Save(*saved.mutable_cma());
      saved.set_width(run.width);
      saved.set_standing(run.standing);
      saved.set_holder(run.holder);
    }
    SaveParents(population_, state);
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    if (!state_.ParseFromString(saved) || state_.runs().empty() ||
        state_.runs_size() > plan_.runs() || state_.heat() > RacePlan::kMostRuns) {
      return false;
    }
    runs_.clear();
    for (const v1::RaceState::Run& each : state_.runs()) {
      Run& run = AddRun(cube_.Middle(), 1, each.width());
      run.standing = each.standing();
      run.holder = each.holder();
      if (!run.cma.Restore(each.cma())) return false;
    }
    SharePopulation();
    random_ = Random(state_.random());
    population_.parents = RestoreParents(state_);
    state_.clear_runs();
    state_.clear_parents();
    Propose();
    return true;
  }

 private:
  struct Run {
    CmaEs cma;
    double width;
    double standing = 0;
    bool holder = false;
    // Of the present generation, and the best of the last as places in its population.
    Eigen::MatrixXd points;
    std::vector<int> selected = {0};
  };

  Run& AddRun(const Eigen::VectorXd& start, double step, double width) {
    return runs_.emplace_back(Run{CmaEs(start, step, 0, tuning_), width});
  }

  void Update(std::span<const double> fitness) {
    const size_t each = fitness.size() / runs_.size();
    const double age = state_.generation() - state_.heat_start();
    InParallel(runs_.size(), [&](size_t i) {
      Run& run = runs_[i];
      std::vector<double> own(fitness.begin() + i * each, fitness.begin() + (i + 1) * each);
      const double width = run.width * std::pow(2, 0.5 * state_.heat());
      run.selected = run.cma.Update(RanksWithPrior(own, run.points, width));
      for (int& individual : run.selected) individual += static_cast<int>(i * each);
      // A generation shares its seed, so its runs can be compared however hard its starts are.
      std::ranges::sort(own);
      run.standing += (own[3 * each / 4] - run.standing) / std::min(age + 1, 5 + age / 20);
    });
  }

  // They are all in one place, or none can move any more.
  bool RunsAgree() const {
    const auto is_near = [&](const Run& run) {
      return run.cma.Spread() < 0.03 &&
             (run.cma.Centre() - runs_[0].cma.Centre()).lpNorm<Eigen::Infinity>() < 0.02;
    };
    return (runs_.size() > 1 && std::ranges::all_of(runs_, is_near)) ||
           std::ranges::all_of(runs_, [](const Run& run) { return run.cma.Spread() < 1e-5; });
  }

  // Fresh runs join those that there are.
  void BeginRound(int runs) {
    for (size_t i = state_.round(); std::ssize(runs_) < runs; ++i) {
      const double step = step_ * kFreshSteps[i % RacePlan::kMostRuns];
      AddRun(cube_.Middle(), step, step);
    }
    state_.set_heat(0);
    state_.set_heat_start(state_.generation());
    state_.set_heat_length(plan_.FirstHeat(state_.generation(), runs));
    SharePopulation();
  }

  void EndHeat() {
    if (runs_.size() == 1) return EndRound();
    runs_.erase(runs_.begin() + std::ssize(runs_) / 2, runs_.end());
    // With more episodes and a larger population, they can see further than they did.
    for (Run& run : runs_) {
      if (!state_.last_round()) run.cma.WidenTo(std::min(0.3 * run.width, step_ / 25));
    }
    if (state_.heat() == 0) state_.set_heat_length((state_.heat_length() + 1) / 2);
    state_.set_heat(state_.heat() + 1);
    state_.set_heat_start(state_.generation());
    SharePopulation();
  }

  void EndRound() {
    const int runs = std::max(plan_.runs() >> (state_.round() + 1), std::min(plan_.runs(), 2));
    if (!plan_.HasRoomForRound(state_.generation()) && !state_.last_round()) return;
    if (runs_[0].holder || state_.last_round() || runs == 1) return state_.set_converged(true);
    runs_[0].holder = true;
    state_.set_round(state_.round() + 1);
    BeginRound(runs);
  }

  uint32_t Repeats() const { return plan_.Repeats(static_cast<int>(runs_.size())); }

  void SharePopulation() {
    const auto shares = static_cast<int>(runs_.size() * Repeats());
    for (Run& run : runs_) run.cma.SetPopulation(plan_.population() / shares);
  }

  void Propose() {
    state_.set_random(random_.state());
    const uint64_t seed = random_.Bits();
    InParallel(runs_.size(), [&](size_t i) {
      Random random(Derive(Derive(seed, "samples"), i));
      runs_[i].points = runs_[i].cma.Sample(random);
    });
    population_.batch.clear_trials();
    for (const Run& run : runs_) {
      cube_.AddTrials(run.points, seed, plan_.episodes() * Repeats(), population_);
    }
  }

  const Cube cube_;
  const RacePlan plan_;
  const CmaEs::Tuning tuning_;
  const double step_;
  Random random_;
  // Save adds the runs.
  v1::RaceState state_;
  // The leader first.
  std::vector<Run> runs_;
  Population population_;
};

template <bool kChaotic>
absl::StatusOr<std::unique_ptr<Search>> MakeRace(const v1::Experiment& experiment,
                                                 const v1::WorldDescription& world) {
  RETURN_IF_ERROR(CheckCma(experiment.cma(), world.encoding().vector()));
  ASSIGN_OR_RETURN(const auto starts, StartsOf(experiment, world.encoding()));
  return std::make_unique<Race>(experiment, world, starts, kChaotic);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Search>> MakeChaoticRace(const v1::Experiment& experiment,
                                                        const v1::WorldDescription& world) {
  return MakeRace<true>(experiment, world);
}

// Runs of CMA-ES side by side, in one batch that shares its starts. After each heat the worse half
// is dropped, and the rest get their episodes. So a bad local optimum costs one run and not the
// search. The winner then meets fresh runs with twice the population, until none of them beats it.
extern const SearchKind kRace = {
    .name = "race", .encoding = v1::Encoding::kVector, .make = MakeRace<false>};

}  // namespace punctuate
