#include "learner/strategy/wrappers/references.h"

#include <algorithm>
#include <set>

#include "core/config.h"
#include "core/controller.h"
#include "learner/strategy/evolution.h"
#include "learner/strategy/wrappers/references/rounds.h"

namespace punctuate {
namespace {

// The strategy's episodes for each reference episode: while the robot drifts, and while it does
// not.
constexpr int64_t kBusyRatio = 8;
constexpr int64_t kCalmRatio = 32;
// References are picked from the latest trials, once those hold this many episodes. They are picked
// again if the first has done no better than nothing after this many rounds.
constexpr int kEpisodesToPickFrom = 24;
constexpr uint64_t kRoundsOnProbation = 8;

int64_t ReferenceCount(const Setting& setting) {
  const v1::References& options = setting.experiment.references();
  if (!options.controllers().empty()) return options.controllers_size();
  if (options.pick() >= 0) return options.pick();
  // See the study in docs/strategies.md.
  const bool pays = !FindStrategy(setting.experiment).value()->uses_model &&
                    setting.robot.has_state() && !setting.robot.binary_score();
  return pays ? 2 : 0;
}

class References : public Strategy {
 public:
  References(const Setting& setting, v1::RoundsState rounds, std::unique_ptr<Strategy> inner)
      : setting_(setting), options_(setting.experiment.references()), inner_(std::move(inner)) {
    *state_.mutable_rounds() = std::move(rounds);
  }

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    Decision decision;
    if (!situation.results.empty()) {
      Absorb(situation.results);
      decision.finished = RefusedReference(situation.results);
    } else if (std::cmp_less(state_.run(), state_.held_size()) || ResultsAreInDoubt(situation)) {
      decision = Dispatch(situation.episodes_left);
    } else {
      ASSIGN_OR_RETURN(decision, Deliver(situation));
    }
    for (int robot = 0; robot < tracks().size(); ++robot) {
      const std::string& why = tracks()[robot].gate();
      if (why.empty()) continue;
      setting_.reference_log->gate =
          tracks().size() == 1 ? why : absl::StrCat("on robot ", robot + 1, ", ", why);
    }
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) override {
    return inner_->Champion(stop);
  }

  std::string Save() const override {
    v1::ReferencesState state = state_;
    state.set_inner(inner_->Save());
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    return state_.ParseFromString(saved) && std::cmp_less_equal(state_.run(), state_.held_size()) &&
           RestoreRounds(setting_, *state_.mutable_rounds()) && inner_->Restore(state_.inner());
  }

 private:
  const Tracks& tracks() const { return state_.rounds().tracks(); }

  template <typename Test>
  bool AnyRobot(const Test& test) const {
    return std::any_of(tracks().begin(), tracks().end(), test);
  }

  bool GateIsShut() const {
    return AnyRobot([](const v1::ReferenceTrack& track) { return !track.gate().empty(); });
  }

  // The next round will show whether they are to be used.
  bool ResultsAreInDoubt(const Situation& situation) const {
    return !state_.held().empty() && AnyRobot(IsUrgent) &&
           RoundEpisodes(state_.rounds()) <= situation.episodes_left;
  }

  // Gives the strategy its results, and holds the trials that it asks for next.
  absl::StatusOr<Decision> Deliver(const Situation& situation) {
    std::vector<RobotTrial> results;
    for (const v1::ReferencesState::Held& held : state_.held()) {
      RobotTrial& result = results.emplace_back(Unhold(held));
      result.episodes.assign(held.episodes().begin(), held.episodes().end());
      for (const v1::Episode& episode : result.episodes)
        result.evaluation.Add(setting_.robot, episode);
    }
    const int64_t left = EpisodesBesideReferences(setting_, situation.episodes_left);
    ASSIGN_OR_RETURN(Decision decision, inner_->Step({results, left, situation.stop}));
    state_.clear_held();
    state_.clear_run();
    state_.clear_trusted();
    for (RobotTrial& trial : std::exchange(decision.trials, {})) {
      v1::ReferencesState::Held& held = *state_.add_held();
      *held.mutable_trial() = std::move(trial.trial);
      if (trial.model_fitness) held.set_model_fitness(*trial.model_fitness);
    }
    return decision;
  }

  static RobotTrial Unhold(const v1::ReferencesState::Held& held) {
    return {held.trial(),
            held.has_model_fitness() ? std::optional(held.model_fitness()) : std::nullopt};
  }

  // The strategy's episodes from one round to the next.
  uint64_t Spacing() const {
    if (AnyRobot(IsUrgent)) return 0;
    if (options_.every() > 0) return options_.every();
    const bool busy = AnyRobot([](const v1::ReferenceTrack& track) {
      return track.level().count() < kRoundsOnProbation || DriftOf(track) > 0 ||
             track.suspicion() > 0 || track.has_shut();
    });
    return RoundEpisodes(state_.rounds()) * (busy ? kBusyRatio : kCalmRatio);
  }

  // Sends the held trials up to the next round, and that round.
  Decision Dispatch(int64_t episodes_left) {
    const int64_t round = RoundEpisodes(state_.rounds());
    int64_t owed = 0;
    for (int i = static_cast<int>(state_.run()); i < state_.held_size(); ++i) {
      owed += state_.held(i).trial().episodes();
    }
    const bool round_fits = round > 0 && owed + round <= episodes_left;
    if (owed > episodes_left || (GateIsShut() && !round_fits)) return BudgetSpent();

    Decision decision;
    uint64_t since = state_.episodes_since_round();
    for (int i = static_cast<int>(state_.run());
         i < state_.held_size() && (since < Spacing() || !round_fits); ++i) {
      decision.trials.push_back(Unhold(state_.held(i)));
      since += state_.held(i).trial().episodes();
    }
    const bool round_due = round_fits && since >= Spacing();
    state_.set_episodes_since_round(round_due ? 0 : since);
    if (round_due) AskForRound(setting_, *state_.mutable_rounds(), decision);
    const bool restore_fits =
        owed + (round_due ? round : 0) + RestoreEpisodes(setting_.robot) <= episodes_left;
    if (!AnyRobot(NeedsRestoring) || !restore_fits || decision.trials.empty()) return decision;
    decision.trials[0].trial.set_restore(true);
    for (v1::ReferenceTrack& track : *state_.mutable_rounds()->mutable_tracks()) {
      if (NeedsRestoring(track)) track.set_restored(true);
    }
    return decision;
  }

  void Absorb(std::span<const RobotTrial> results) {
    const uint64_t readings = state_.rounds().readings();
    ReadRound(setting_, results, options_.gate(), *state_.mutable_rounds());
    for (const RobotTrial& result : results) {
      if (result.reference) continue;
      v1::ReferencesState::Held& held = *state_.mutable_held(static_cast<int>(state_.run()));
      state_.set_run(state_.run() + 1);
      held.mutable_episodes()->Assign(result.episodes.begin(), result.episodes.end());
      for (v1::Episode& episode : *held.mutable_episodes()) {
        const int robot = static_cast<int>(episode.robot());
        if (!options_.correct() || robot >= tracks().size()) continue;
        episode.set_score(episode.score() / LevelOf(tracks(), robot));
      }
      if (options_.controllers().empty() && !result.refused()) Notice(result);
    }
    // What the robot did since it was last known to be sound is run again once the gate opens.
    if (GateIsShut()) state_.set_run(state_.trusted());
    if (state_.rounds().readings() > readings && !AnyRobot(IsUrgent))
      state_.set_trusted(state_.run());
    if (options_.controllers().empty()) PickIfDue();
  }

  void Notice(const RobotTrial& result) {
    if (state_.seen_size() == kEpisodesToPickFrom) state_.mutable_seen()->DeleteSubrange(0, 1);
    v1::ReferencesState::Seen& seen = *state_.add_seen();
    seen.set_episodes(result.trial.episodes());
    *seen.mutable_controller() = result.trial.controller();
    for (const v1::Episode& episode : result.episodes) {
      seen.set_gauge(seen.gauge() + GaugeOf(setting_.robot, episode) / result.trial.episodes());
    }
  }

  // The best of the latest trials, and others evenly down to the lower quartile.
  void PickIfDue() {
    const auto useless = [](const v1::ReferenceTrack& track) {
      return track.level().count() == kRoundsOnProbation && !IsPositive(track);
    };
    v1::RoundsState& rounds = *state_.mutable_rounds();
    int64_t episodes = 0;
    for (const v1::ReferencesState::Seen& seen : state_.seen()) episodes += seen.episodes();
    if (episodes < kEpisodesToPickFrom || state_.seen_size() < ReferenceCount(setting_) ||
        GateIsShut() ||
        !(rounds.references().empty() || std::all_of(tracks().begin(), tracks().end(), useless))) {
      return;
    }
    std::vector<v1::ReferencesState::Seen> ranked(state_.seen().begin(), state_.seen().end());
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const auto& a, const auto& b) { return a.gauge() > b.gauge(); });
    std::set<std::string> texts;
    std::erase_if(ranked, [&](const auto& seen) {
      return !texts.insert(ControllerText(seen.controller())).second;
    });
    const size_t count = std::min<size_t>(ReferenceCount(setting_), ranked.size());
    const size_t last = std::max(ranked.size() * 3 / 4, count - 1);
    rounds.clear_references();
    for (size_t i = 0; i < count; ++i) {
      *rounds.add_references() = ranked[i * last / std::max<size_t>(count - 1, 1)].controller();
    }
    for (v1::ReferenceTrack& track : *rounds.mutable_tracks()) track.Clear();
  }

  const Setting setting_;
  const v1::References options_;
  const std::unique_ptr<Strategy> inner_;
  v1::ReferencesState state_;
};

}  // namespace

int64_t EpisodesBesideReferences(const Setting& setting, int64_t episodes) {
  const v1::References& options = setting.experiment.references();
  const int64_t round = ReferenceCount(setting) * setting.robots;
  if (round == 0) return episodes;
  const int64_t spacing = options.every() > 0 ? options.every() : round * kBusyRatio;
  return episodes - episodes / (spacing + round) * round;
}

absl::StatusOr<std::unique_ptr<Strategy>> WithReferences(const Setting& setting,
                                                         std::unique_ptr<Strategy> strategy) {
  if (ReferenceCount(setting) == 0) return strategy;
  ASSIGN_OR_RETURN(v1::RoundsState rounds, StartRounds(setting));
  return std::make_unique<References>(setting, std::move(rounds), std::move(strategy));
}

}  // namespace punctuate
