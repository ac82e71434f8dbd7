// The paper's two controls.
#include <algorithm>

#include "core/random.h"
#include "learner/strategy/evolution.h"
#include "learner/strategy/play_off.h"
#include "learner/strategy/strategy.h"

namespace punctuate {
namespace {

class Control : public Strategy {
 public:
  Control(const Setting& setting, Evolution evolution)
      : setting_(setting), evolution_(std::move(evolution)) {}

  std::string Save() const override { return evolution_.Save(); }
  bool Restore(const std::string& saved) override { return evolution_.Restore(saved); }

 protected:
  const Setting setting_;
  Evolution evolution_;
};

class ModelOnly : public Control {
 public:
  using Control::Control;

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (evolution_.generations_left() == 0) {
      return FinishWithPlayOff(setting_, evolution_, situation, AllGenerationsDone());
    }
    Decision decision;
    ASSIGN_OR_RETURN(const auto evaluations,
                     RunOnModel(setting_.model, evolution_.Ask().batch, situation, decision));
    *decision.generations.emplace_back(evolution_.Tell(ShapedFitnessOf(evaluations)))
         .mutable_model() = Summarise(evaluations);
    decision.planned_steps = evolution_.StepsLeft(decision);
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) override {
    if (evolution_.generation() == 0) return v1::Champion();
    ASSIGN_OR_RETURN(const double fitness, FreshModelFitness(setting_, evolution_.best(), stop));
    return MakeChampion(evolution_.best(), fitness, "the model alone");
  }
};

class RobotOnly : public Control {
 public:
  RobotOnly(const Setting& setting, Evolution evolution, int64_t episodes)
      : Control(setting, std::move(evolution)),
        // A few scores of 0 or 1 could not tell two controllers apart.
        play_off_episodes_(
            setting.robot.binary_score() && !setting.robot.deterministic()
                ? 0
                : std::min<int64_t>(setting.experiment.retest_episodes() / 2, episodes / 6)) {}

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (!situation.results.empty()) return Absorb(situation.results);
    if (evolution_.generations_left() == 0) {
      return PlayOff(situation, AllGenerationsDone());
    }
    const int64_t episodes = EpisodesIn(evolution_.Ask().batch);
    if (episodes + (evolution_.generation() > 0 ? play_off_episodes_ : 0) >
        situation.episodes_left) {
      return PlayOff(situation,
                     {.finished = absl::StrCat(
                          "the budget is not sure to pay for another generation, of ", episodes,
                          " episodes of up to ", EpisodeSeconds(setting_.robot), " s each")});
    }
    Decision decision;
    for (const v1::Trial& trial : evolution_.Ask().batch.trials())
      decision.trials.push_back({trial});
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token&) override {
    if (evolution_.generation() == 0) return v1::Champion();
    if (const std::optional<double> fitness = evolution_.winner_fitness()) {
      return MakeChampion(evolution_.best(), *fitness, "its own episodes on the robot");
    }
    // The best of many short trials is mostly noise, so the champion's own score would be too high.
    return MakeChampion(evolution_.best(), evolution_.mean_fitness(),
                        "the mean of its generation on the robot");
  }

 private:
  uint64_t PlayOffSeed() const {
    return Derive(Derive(setting_.experiment.seed(), "play-off"), evolution_.generation());
  }

  // Returns `last` once there is nothing more to decide.
  Decision PlayOff(const Situation& situation, Decision last) {
    const std::vector<v1::Contender> contenders = evolution_.Contenders();
    if (contenders.empty()) return last;
    const bool exact = setting_.robot.deterministic();
    // It also takes what is too little for a generation.
    const int64_t episodes = std::min(2 * play_off_episodes_, situation.episodes_left);
    const int64_t count = std::min(std::ssize(contenders), exact ? episodes : episodes / 2);
    if (count < 2) {
      // Without noise, the highest fitness so far needs no second look.
      const v1::Contender* highest = evolution_.highest();
      if (exact && highest != nullptr)
        evolution_.Conclude(highest->controller(), highest->fitness());
      return last;
    }
    Decision decision;
    for (const v1::Contender& contender : std::span(contenders).first(count)) {
      v1::Trial& trial = decision.trials.emplace_back().trial;
      *trial.mutable_controller() = contender.controller();
      trial.set_seed(PlayOffSeed());
      trial.set_episodes(exact ? 1 : episodes / count);
    }
    return decision;
  }

  Decision Absorb(std::span<const RobotTrial> results) {
    Decision decision;
    if (results[0].trial.seed() != PlayOffSeed()) {
      decision.generations.push_back(evolution_.Tell(FitnessOf(results)));
      AddRobotSummary(results, decision.generations[0]);
      return decision;
    }
    std::vector<const RobotTrial*> accepted;
    std::vector<std::vector<double>> scores;
    for (const RobotTrial& result : results) {
      if (result.refused()) continue;
      accepted.push_back(&result);
      std::vector<double>& own = scores.emplace_back();
      for (const v1::Episode& episode : result.episodes) own.push_back(episode.score());
    }
    if (accepted.empty()) {
      evolution_.Conclude(evolution_.best());
      return decision;
    }
    const RobotTrial& winner = *accepted[PlayOffWinner(scores)];
    evolution_.Conclude(winner.trial.controller(), winner.evaluation.fitness);
    return decision;
  }

  const int64_t play_off_episodes_;
};

absl::StatusOr<std::unique_ptr<Strategy>> MakeModelOnly(const Setting& setting,
                                                        int64_t /*episodes*/) {
  const v1::Experiment experiment = WithEffort(setting.experiment, setting.model.Describe(), 1);
  ASSIGN_OR_RETURN(Evolution evolution,
                   Evolution::Start({experiment, setting.model, setting.robot}));
  return std::make_unique<ModelOnly>(setting, std::move(evolution));
}

absl::StatusOr<std::unique_ptr<Strategy>> MakeRobotOnly(const Setting& setting, int64_t episodes) {
  ASSIGN_OR_RETURN(Evolution evolution, Evolution::Start(setting));
  const int64_t needed = EpisodesIn(evolution.Ask().batch);
  if (needed <= episodes)
    return std::make_unique<RobotOnly>(setting, std::move(evolution), episodes);
  const v1::Encoding& encoding = setting.robot.encoding();
  const int64_t population = std::max<int64_t>(episodes / 4, 2);
  const std::string smaller =
      encoding.has_program() ? "--set tree_gp.steady_state=true --set tree_gp.episodes=1"
      : !encoding.has_bits()
          ? absl::StrCat("--set cma.episodes=1 --set cma.population=", population)
          : absl::StrCat("--set search=genetic --set genetic.episodes=1 --set genetic.population=",
                         population);
  return BudgetTooSmall(setting, needed, "one generation",
                        episodes >= (encoding.has_bits() ? 2 : 4) ? smaller : "");
}

}  // namespace

// Evolves on the model and never uses the robot.
extern const StrategyKind kModelOnly = {
    .name = "model_only", .make = MakeModelOnly, .uses_robot = false, .races = true};

// Runs every generation on the robot and never uses the model.
extern const StrategyKind kRobotOnly = {
    .name = "robot_only", .make = MakeRobotOnly, .uses_model = false, .retest = true};

}  // namespace punctuate
