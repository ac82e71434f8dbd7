#include <algorithm>

#include "core/controller.h"
#include "learner/fit/parameter_fitter.h"
#include "learner/strategy/adaptive/candidates.h"
#include "learner/strategy/adaptive/estimate.h"
#include "learner/strategy/adaptive/model_fit.h"
#include "learner/strategy/adaptive/model_search.h"
#include "learner/strategy/adaptive/monitor.h"
#include "learner/strategy/adaptive/visit.h"
#include "learner/strategy/corrected/corrected_learning.h"

namespace punctuate {
namespace {

// In robot episodes since the robot last changed.
constexpr uint64_t kFirstFullSearch = 9;
// As a share of a full search's.
constexpr double kQuickEffort = 0.08;

RobotData ScoredEpisodesOf(std::span<const RobotTrial> trials) {
  RobotData data;
  for (const RobotTrial& trial : trials) {
    for (const v1::Episode& episode : trial.episodes) {
      if (episode.outcome() == v1::Episode::SCORED) data.episodes.push_back({trial.trial, episode});
    }
  }
  return data;
}

class Adaptive : public Strategy {
 public:
  Adaptive(const Setting& setting, std::unique_ptr<Fitter> fitter)
      : setting_(setting),
        effort_(setting.model.Describe(), setting.robot, setting.read_traces != nullptr),
        fit_(std::move(fitter)),
        candidates_(setting.model, setting.robot, effort_),
        monitor_(setting.robot),
        search_(setting_) {}

  absl::Status Start() {
    RETURN_IF_ERROR(fit_.Refit(NextSeed(), {}));
    state_.set_quick_search_due(true);
    ASSIGN_OR_RETURN(const auto starts, StartsOf(setting_.experiment, setting_.robot.encoding()));
    for (const v1::Controller& start : starts) candidates_.AddStart(start);
    const RobotData earlier = ScoredEpisodesOf(setting_.earlier);
    for (const auto& [trial, episode] : earlier.episodes) {
      candidates_.AddScore(trial.controller(), episode.score());
      // Where the task reads traces, a score alone does not stand in for a probe.
      if (!setting_.read_traces || episode.has_trace()) fit_.Add(trial, episode);
    }
    if (fit_.episodes() > 0 && !setting_.read_traces && setting_.experiment.adaptive().monitor()) {
      monitor_.RequestRepeats();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    const uint64_t draws = state_.draws();
    absl::StatusOr<Decision> decision = Advance(situation);
    if (!decision.ok()) state_.set_draws(draws);
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token&) override {
    return state_.champion();
  }

  std::string Save() const override {
    v1::AdaptiveState state = state_;
    *state.mutable_fit() = fit_.Save();
    *state.mutable_candidates() = candidates_.Save();
    *state.mutable_monitor() = monitor_.Save();
    *state.mutable_search() = search_.Save();
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    v1::AdaptiveState state;
    if (!state.ParseFromString(saved) || state.draws() == 0) return false;
    state.DiscardUnknownFields();
    if (state.has_fit()) {
      if (!fit_.Restore(std::move(*state.mutable_fit()))) return false;
      if (!search_.Restore(state.search(), state.searches())) return false;
      candidates_.Restore(state.candidates());
      monitor_.Restore(state.monitor());
      state.clear_fit();
    } else {
      // An older release wrote it. The parts stay as they were made from the run's stored trials.
      monitor_.Restore({});
      state.clear_searched_at();
      state.set_quick_search_due(true);
      const auto champion =
          ParseController(setting_.robot.encoding(), state.champion().controller());
      if (champion.ok()) candidates_.AddFinalist(*champion);
    }
    state_ = state;
    return true;
  }

 private:
  // The method. Each branch changes the state only once nothing more can fail.
  absl::StatusOr<Decision> Advance(const Situation& situation) {
    const bool spent = situation.episodes_left == 0;
    if (!situation.results.empty()) return Absorb(situation);
    if (search_.running()) return Search(situation);
    if (state_.review_due()) return Review(situation);
    // A fit to data from both sides of a change would hide it from the monitor.
    const bool settled = spent || !monitor_.suspicious();
    if (settled && FitIsDue(spent)) return Fit(situation);
    if (settled && FullSearchIsDue(spent)) return StartSearch(/*full=*/true);
    if (state_.quick_search_due()) return StartSearch(/*full=*/false);
    if (RecentFitIsDue(spent)) return FitRecent(situation);
    if (spent) return BudgetSpent();
    return Visit(situation);
  }

  // Fits come as the data doubles, so that together they cost no more than a few of the last.
  bool FitIsDue(bool spent) const {
    if (fit_.episodes() == fit_.fitted_at()) return false;
    if (FullSearchIsDue(spent)) return true;
    const bool doubled = fit_.episodes() >= 2 * fit_.fitted_at();
    return effort_.fits_between_searches ? spent || doubled : spent && doubled;
  }

  // It shows how the robot has drifted, unless the robot's position would hide that.
  bool RecentFitIsDue(bool spent) const {
    const uint64_t since = fit_.episodes() - fit_.recent_at();
    if (!MayDrift(setting_.robot) || setting_.robot.keeps_position() || since == 0 ||
        fit_.episodes() < 2 * kRecentEpisodes) {
      return false;
    }
    const uint64_t spacing =
        monitor_.suspicious() ? 1 : std::max(kRecentEpisodes, fit_.episodes() / 8);
    return spent || (effort_.fits_between_searches && since >= spacing);
  }

  // Each later one is a fresh chance at the best optimum, with a better model and bias.
  bool FullSearchIsDue(bool spent) const {
    const uint64_t episodes = fit_.episodes();
    if (!state_.has_searched_at()) return spent || episodes >= kFirstFullSearch;
    const uint64_t searched = state_.searched_at();
    if (!effort_.second_early_search || searched >= 2 * kFirstFullSearch)
      return episodes >= 4 * std::max<uint64_t>(searched, 1);
    return episodes >= 2 * kFirstFullSearch || (spent && episodes > searched);
  }

  absl::StatusOr<Decision> Visit(const Situation& situation) {
    Decision decision;
    ASSIGN_OR_RETURN(decision.trials,
                     PlanVisit(setting_, fit_, CurrentBias(), monitor_.repeats_due(), situation,
                               Random(NextSeed())));
    state_.set_put_back(decision.trials[0].trial.restore());
    return decision;
  }

  absl::StatusOr<Decision> Absorb(const Situation& situation) {
    RobotData visit = ScoredEpisodesOf(situation.results);
    // A real robot does not know that a person has moved it.
    if (state_.put_back() && !visit.episodes.empty()) visit.episodes[0].episode.set_restored(true);
    Monitor::Alarm alarm;
    if (setting_.experiment.adaptive().monitor()) {
      ASSIGN_OR_RETURN(alarm, monitor_.Watch(fit_, visit, NextSeed(), situation.stop));
    }
    std::span<const RobotEpisode> kept = visit.episodes;
    if (!alarm.sign.empty()) {
      fit_.Forget();
      candidates_.ForgetScores();
      candidates_.ForgetRecentRatings();
      state_.clear_searched_at();
      state_.set_quick_search_due(true);
      kept = kept.last(std::min(kept.size(), alarm.episodes_since));
    }
    for (const auto& [trial, episode] : kept) {
      fit_.Add(trial, episode);
      candidates_.AddScore(trial.controller(), episode.score());
    }
    if (std::ranges::any_of(situation.results, &RobotTrial::refused)) {
      candidates_.Disqualify(*setting_.refusals);
      state_.set_quick_search_due(true);
    }
    state_.set_review_due(true);
    return Decision{.alarm = alarm.sign};
  }

  absl::StatusOr<Decision> Fit(const Situation& situation) {
    const bool first = fit_.fitted_at() == 0;
    RETURN_IF_ERROR(fit_.Refit(NextSeed(), situation.stop));
    if (first) state_.set_quick_search_due(true);
    candidates_.ForgetRatings();
    state_.set_review_due(true);
    return Decision();
  }

  absl::StatusOr<Decision> FitRecent(const Situation& situation) {
    RETURN_IF_ERROR(fit_.RefitRecent(monitor_.suspicious(), NextSeed(), situation.stop));
    candidates_.ForgetRecentRatings();
    state_.set_review_due(true);
    return Decision();
  }

  absl::StatusOr<Decision> StartSearch(bool full) {
    // A policy has too many numbers to learn them afresh for each fit.
    const bool from_champion = setting_.robot.encoding().has_policy();
    RETURN_IF_ERROR(search_.Start(full ? 1 : kQuickEffort, state_.searches() + 1,
                                  from_champion ? state_.champion().controller() : ""));
    state_.set_searches(state_.searches() + 1);
    state_.set_quick_search_due(false);
    if (full) state_.set_searched_at(fit_.episodes());
    return Decision();
  }

  absl::StatusOr<Decision> Search(const Situation& situation) {
    Decision decision;
    ASSIGN_OR_RETURN(
        const ModelSearch::Progress progress,
        search_.Step(fit_.fitted(), CurrentBias(), state_.generations() + 1, situation, decision));
    state_.set_generations(state_.generations() + 1);
    candidates_.SetBaseline(progress.median_fitness);
    for (const v1::Controller& finalist : progress.finalists) candidates_.AddFinalist(finalist);
    if (state_.searches() == 1) {
      *state_.mutable_champion() = MakeChampion(
          progress.best, decision.generations[0].corrected().mean(), "the model alone");
    }
    if (search_.running()) return decision;
    candidates_.ForgetNoisyRatingsOfFinalists();
    state_.set_review_due(true);
    return decision;
  }

  // Brings the ratings and the champion up to date.
  absl::StatusOr<Decision> Review(const Situation& situation) {
    Decision decision;
    // Until a full search has run, the champion is a stopgap and not worth a knock-out.
    ASSIGN_OR_RETURN(decision.model_steps,
                     candidates_.Rate(fit_.fitted(), fit_.recent(), state_.has_searched_at(),
                                      Random(NextSeed()).Bits(), situation.stop));
    if (candidates_.HasFinalist()) {
      *state_.mutable_champion() = EstimateChampion(setting_.robot, fit_, CurrentBias());
    }
    state_.set_review_due(false);
    return decision;
  }

  Bias CurrentBias() const { return candidates_.BiasOf(fit_.fitted()); }

  uint64_t NextSeed() {
    state_.set_draws(state_.draws() + 1);
    return Derive(Derive(setting_.experiment.seed(), "adaptive"), state_.draws());
  }

  const Setting setting_;
  const AdaptiveEffort effort_;
  ModelFit fit_;
  Candidates candidates_;
  Monitor monitor_;
  ModelSearch search_;
  // Save fills in the parts' states.
  v1::AdaptiveState state_;
};

absl::StatusOr<std::unique_ptr<Strategy>> MakeAdaptive(const Setting& setting, int64_t episodes) {
  if (setting.dynamics != nullptr) return MakeCorrectedLearning(setting, episodes);
  RETURN_IF_ERROR(Evolution::Start(setting).status());
  if (episodes == 0 && setting.earlier.empty() && !setting.resumed)
    return BudgetTooSmall(setting, 1, "one visit", "");
  auto adaptive = std::make_unique<Adaptive>(
      setting, MakeParameterFitter(setting.model, setting.robot, setting.read_traces));
  RETURN_IF_ERROR(adaptive->Start());
  return adaptive;
}

}  // namespace

// Punctuate's own strategy. Between visits to the robot it fits the model to the episodes so far,
// searches across what is still uncertain, and corrects for what the model still gets wrong. The
// robot first runs the episodes that tell most, and then works with the best controllers while a
// monitor watches it. See docs/strategies.md.
extern const StrategyKind kAdaptive = {.name = "adaptive",
                                       .make = MakeAdaptive,
                                       .ends_with_generations = false,
                                       .uses_earlier_run = true,
                                       .races = true,
                                       .stores_champion = true};

}  // namespace punctuate
