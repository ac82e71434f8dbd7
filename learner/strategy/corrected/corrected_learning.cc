#include "learner/strategy/corrected/corrected_learning.h"

#include <algorithm>

#include "core/controller.h"
#include "core/model/policy.h"
#include "core/policy_text.h"
#include "core/random.h"
#include "learner/control/dynamics_world.h"
#include "learner/control/policy_form.h"
#include "learner/fit/dynamics/dynamics_fitter.h"
#include "learner/strategy/corrected/review.h"
#include "learner/strategy/evolution.h"

namespace punctuate {
namespace {

using State = v1::CorrectedLearningState;

// Shares of a full search: before the first episode, from the leaders after each and after the
// last, and anew where the model has proved far wrong.
constexpr double kFirstEffort = 0.4;
constexpr double kEffortBetweenEpisodes = 0.07;
constexpr double kLastEffort = 0.15;
constexpr double kEffortAnew = 0.3;
constexpr double kMostEffortAnew = 1.7;
// The first few episodes change the model too much to trust an earlier search.
constexpr int kEarlyEpisodes = 4;
// A search that begins from a gait stays near it. So after so many episodes, a whole search begins
// from nothing on the fitted model. Gaits are noisy and improve slowly, so that search then goes on
// after each fit, and keeps the shape and the step that it has learned.
constexpr uint32_t kEpisodesBeforeNewGait = 2;
constexpr double kEffortOnGait = 0.2;
// Where the user sets the generations, fewer could not move from the last favourite to what a new
// fit calls for.
constexpr uint32_t kFewestGenerations = 50;
// It ends early once it has had so many episodes, and so many searches in a row find nothing new.
constexpr int kFewestEpisodes = 10;
constexpr uint32_t kIdleReviews = 3;
// Each episode is followed by minutes of computing at worst, and by then adds little.
constexpr int kMostEpisodes = 100;

class CorrectedLearning : public Strategy {
 public:
  CorrectedLearning(const Setting& setting, int64_t episodes)
      : setting_(setting),
        world_(*setting.dynamics),
        fitter_(MakeDynamicsFitter(world_.dynamics(), setting.experiment.fit())) {
    *state_.mutable_form() = encoding().form();
    state_.set_effort(episodes > 0 && setting.experiment.cma().restarts() ? kFirstEffort : 1);
    *state_.mutable_fitted() = world_.fitted();
    state_.set_fitted_to_logs(world_.fitted().has_corrected());
    for (const RobotTrial& trial : setting.earlier) AddTries(trial, nullptr);
    if (!state_.tries().empty()) {
      const auto score = [](const State::Try& each) { return each.episode().score(); };
      *state_.add_leaders() = std::ranges::max_element(state_.tries(), {}, score)->controller();
    }
    state_.set_due(State::DUE_FIT);
  }

  absl::Status OpenSearch() {
    v1::WorldDescription model = world_.Describe();
    *model.mutable_encoding()->mutable_policy()->mutable_form() = state_.form();
    v1::Experiment experiment = setting_.experiment;
    if (experiment.cma().restarts()) {
      SizeRace(model, state_.effort() * experiment.controller().computing(), experiment);
    } else {
      experiment = WithEffort(experiment, model, state_.effort());
      experiment.set_generations(
          std::max(experiment.generations(),
                   std::min(setting_.experiment.generations(), kFewestGenerations)));
    }
    experiment.set_seed(Seed("search"));
    if (state_.lasting()) experiment.mutable_cma()->set_restarts(false);
    if (!state_.leaders().empty()) experiment.mutable_controller()->clear_start();
    for (const v1::Controller& leader : state_.leaders()) {
      if (!state_.lasting()) experiment.mutable_controller()->add_start(ControllerText(leader));
    }
    ASSIGN_OR_RETURN(evolution_, Evolution::Start(experiment, model, setting_.refusals));
    evolution_->Lengthen(state_.added_generations());
    return absl::OkStatus();
  }

  // Each branch changes the state only once nothing more can fail.
  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (!situation.results.empty()) return Absorb(situation.results[0]);
    if (state_.due() == State::DUE_FIT) return Fit(situation);
    if (state_.due() == State::DUE_SEARCH) return Search(situation);
    if (state_.due() == State::DUE_REVIEW) return Reconsider(situation);
    if (situation.episodes_left == 0) return BudgetSpent();
    if (state_.tries_size() >= kMostEpisodes ||
        (state_.tries_size() >= kFewestEpisodes && state_.idle_reviews() >= kIdleReviews)) {
      return Decision{.finished = "more robot episodes would add little"};
    }
    return Visit();
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& /*stop*/) override {
    if (state_.has_champion() || evolution_->generation() == 0) return state_.champion();
    return MakeChampion(evolution_->best(), evolution_->mean_fitness(), "the model alone");
  }

  std::string Save() const override {
    State state = state_;
    state.set_evolution(evolution_->Save());
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    if (!state_.ParseFromString(saved) || !CheckPolicy(encoding(), state_.form()).ok())
      return false;
    world_.SetFit(state_.fitted());
    return OpenSearch().ok() && evolution_->Restore(state_.evolution());
  }

 private:
  const v1::PolicyEncoding& encoding() const { return world_.Describe().encoding().policy(); }

  bool SearchesGaits() const {
    return world_.dynamics().Describe().gait_frequency() > 0 && state_.form().scales().empty();
  }

  uint64_t Seed(std::string_view purpose) const {
    return Derive(Derive(setting_.experiment.seed(), purpose), state_.searches());
  }

  void AddTries(const RobotTrial& trial, const State::Expectation* expected) {
    for (const v1::Episode& episode : trial.episodes) {
      if (episode.outcome() != v1::Episode::SCORED) continue;
      State::Try& tried = *state_.add_tries();
      *tried.mutable_controller() = trial.trial.controller();
      *tried.mutable_episode() = episode;
      if (expected != nullptr) *tried.mutable_expected() = *expected;
    }
  }

  Decision Visit() const {
    Decision decision;
    RobotTrial& trial = decision.trials.emplace_back();
    if (state_.has_expected()) trial.model_fitness = state_.expected().mean();
    *trial.trial.mutable_controller() = state_.next();
    trial.trial.set_seed(Seed("visit"));
    trial.trial.set_episodes(1);
    trial.trial.set_want_trace(true);
    return decision;
  }

  Decision Absorb(const RobotTrial& result) {
    // A model that has seen no data says nothing of how good a fit is.
    const bool informed = state_.has_expected() && state_.fitted().has_corrected();
    AddTries(result, informed ? &state_.expected() : nullptr);
    state_.set_due(State::DUE_FIT);
    return {};
  }

  absl::StatusOr<v1::FittedModel> Refit(const std::stop_token& stop) const {
    if (state_.tries_size() == static_cast<int>(state_.fitted_at())) return state_.fitted();
    RobotData data;
    for (const State::Try& tried : state_.tries()) data.episodes.push_back({{}, tried.episode()});
    ASSIGN_OR_RETURN(v1::FittedModel fitted,
                     fitter_->Fit(data, state_.fitted(), Seed("fit"), stop));
    if (!state_.fitted_to_logs()) return fitted;
    // The logs are not at hand to be fitted again, so their fit stays for as long as it does well.
    ASSIGN_OR_RETURN(const double misfit, fitter_->Misfit(data, state_.fitted(), stop));
    return misfit <= 2 * fitted.misfit() + 0.01 ? state_.fitted() : fitted;
  }

  // The best on the old model may lie in another valley than the best on the new one.
  bool ShouldSearchAnew() const {
    if (state_.leaders().empty()) return true;
    if (state_.effort_anew() >= kMostEffortAnew || state_.tries().empty() || SearchesGaits())
      return false;
    const State::Try& last = *state_.tries().rbegin();
    const double score = last.episode().score();
    return state_.tries_size() <= kEarlyEpisodes || !last.has_expected() ||
           PassedLimit(last.episode()) ||
           std::abs(last.expected().mean() - score) >
               0.3 * std::abs(last.expected().mean() - state_.idle_score());
  }

  absl::StatusOr<Decision> Fit(const Situation& situation) {
    ASSIGN_OR_RETURN(v1::FittedModel fitted, Refit(situation.stop));
    const v1::Policy& latest =
        state_.leaders().empty() || !SameShape(state_.leaders(0).policy(), state_.form())
            ? state_.form()
            : state_.leaders(0).policy();
    ASSIGN_OR_RETURN(v1::Policy form, WithInputsScaled(world_.dynamics(), fitted, encoding(),
                                                       latest, situation.stop));
    ASSIGN_OR_RETURN(const bool responds, Responds(world_.dynamics(), fitted, situation.stop));
    // A fresh run looks around the form's own frequency, and not the leader's.
    *form.mutable_frequencies() = encoding().form().frequencies();
    *state_.mutable_form() = std::move(form);
    if (fitted.SerializeAsString() != state_.fitted().SerializeAsString())
      state_.clear_fitted_to_logs();
    world_.SetFit(*state_.mutable_fitted() = std::move(fitted));
    state_.set_fitted_at(state_.tries_size());
    const bool goes_on = state_.lasting();
    if (state_.searches() > 0 || !state_.tries().empty()) ChooseEffort(situation);
    state_.set_searches(state_.searches() + 1);
    state_.set_due(State::DUE_SEARCH);
    if (goes_on) {
      LengthenSearch();
    } else {
      RETURN_IF_ERROR(OpenSearch());
    }
    if (!responds && situation.episodes_left > 0) Explore();
    return Decision();
  }

  void LengthenSearch() {
    const uint32_t whole = evolution_->generation() - state_.added_generations();
    const auto more = static_cast<uint32_t>(std::ceil(kEffortOnGait * whole));
    evolution_->Lengthen(more);
    state_.set_added_generations(state_.added_generations() + more);
  }

  void ChooseEffort(const Situation& situation) {
    state_.set_lasting(SearchesGaits() && state_.fitted_at() >= kEpisodesBeforeNewGait);
    const bool only =
        (state_.leaders().empty() || state_.searches() == 0) && situation.episodes_left == 0;
    if (only || state_.lasting()) {
      state_.set_effort(1);
    } else if (ShouldSearchAnew()) {
      const double effort = state_.leaders().empty() ? kFirstEffort : kEffortAnew;
      // With no model to begin from, these searches have everything still to find.
      state_.set_effort(state_.explored() ? 2 * effort : effort);
      state_.set_effort_anew(state_.effort_anew() + effort);
    } else {
      state_.set_effort(situation.episodes_left == 0 ? kLastEffort : kEffortBetweenEpisodes);
    }
  }

  // There is nothing to search for on a model that ignores its commands.
  void Explore() {
    *state_.mutable_next()->mutable_policy() =
        RandomMotion(encoding(), world_.Describe().longest_episode_seconds(), Seed("motion"));
    state_.clear_expected();
    state_.set_explored(true);
    state_.set_due(State::DUE_VISIT);
  }

  absl::StatusOr<Decision> Search(const Situation& situation) {
    Decision decision;
    ASSIGN_OR_RETURN(const auto evaluations,
                     RunOnModel(world_, evolution_->Ask().batch, situation, decision));
    v1::Generation& record =
        decision.generations.emplace_back(evolution_->Tell(FitnessOf(evaluations)));
    state_.set_generations(state_.generations() + 1);
    record.set_number(state_.generations());
    *record.mutable_model() = Summarise(evaluations);
    decision.planned_steps = evolution_->StepsLeft(decision);
    if (evolution_->generations_left() == 0) state_.set_due(State::DUE_REVIEW);
    return decision;
  }

  // Random motion has already done what shaking would. So has a gait, whose body may also fall.
  bool ShouldShake(const Situation& situation) const {
    return !state_.explored() && !SearchesGaits() && !state_.tries().empty() &&
           state_.tries_size() < kEarlyEpisodes && situation.episodes_left > 1;
  }

  absl::StatusOr<Decision> Reconsider(const Situation& situation) {
    std::vector<v1::Controller> finalists;
    for (const v1::Contender& each : evolution_->Contenders())
      finalists.push_back(each.controller());
    Decision decision;
    ASSIGN_OR_RETURN(Review review,
                     ReviewCandidates(setting_, finalists, state_.tries(), ShouldShake(situation),
                                      Seed("review"), situation, decision));
    state_.mutable_leaders()->Assign(review.leaders.begin(), review.leaders.end());
    state_.set_idle_score(review.idle_score);
    *review.champion.mutable_parameters() = state_.fitted().parameters();
    review.champion.mutable_parameters()->MergeFrom(state_.fitted().corrections());
    review.champion.mutable_findings()->MergeFrom(state_.fitted().findings());
    if (state_.fitted_to_logs() && state_.tries().empty()) {
      review.champion.set_basis("the model, fitted to logs");
    }
    *state_.mutable_champion() = std::move(review.champion);
    *state_.mutable_next() = std::move(review.next);
    *state_.mutable_expected() = review.expected;
    state_.set_idle_reviews(review.promising ? 0 : state_.idle_reviews() + 1);
    state_.set_due(State::DUE_VISIT);
    return decision;
  }

  const Setting setting_;
  DynamicsWorld& world_;
  const std::unique_ptr<Fitter> fitter_;
  State state_;
  // The latest search.
  std::optional<Evolution> evolution_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Strategy>> MakeCorrectedLearning(const Setting& setting,
                                                                int64_t episodes) {
  if (episodes == 0 && setting.experiment.budget() > 0 && !setting.resumed) {
    return BudgetTooSmall(setting, 1, "one visit", "--budget 0s for the model alone");
  }
  auto strategy = std::make_unique<CorrectedLearning>(setting, episodes);
  RETURN_IF_ERROR(strategy->OpenSearch());
  return strategy;
}

}  // namespace punctuate
