#include "learner/strategy/corrected/review.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "core/counted.h"
#include "core/effort.h"
#include "core/model/policy.h"
#include "core/policy_text.h"
#include "core/statistics.h"
#include "learner/control/dynamics_world.h"
#include "learner/control/policy_form.h"
#include "learner/strategy/evolution.h"
#include "learner/strategy/refusals.h"

namespace punctuate {
namespace {

// The latest tries that stay candidates, and that show how far the model can be believed.
constexpr int kRatedTries = 24;
constexpr int kRecentTries = 5;
constexpr size_t kLeaders = 3;
// A gait that falls in one episode of ten is of no use.
constexpr double kGaitSlack = 0.035;

// On a costly model, rating every try would cost more than the search. The candidates are then the
// latest two and the best four.
bool IsCandidate(const v1::WorldDescription& model, const Tries& tries, int index) {
  if (!IsCostly(model)) return index >= tries.size() - kRatedTries;
  const auto is_better = [&](const v1::CorrectedLearningState::Try& each) {
    return !PassedLimit(each.episode()) && each.episode().score() > tries[index].episode().score();
  };
  return index >= tries.size() - 2 || std::ranges::count_if(tries, is_better) < 4;
}

struct Rating {
  v1::Controller controller;
  // The user gave it.
  bool start = false;
  // On the model: every episode, and how far the draws from the fit's uncertainty disagree.
  Sample on_model;
  double doubt = 0;
  double past_limit = 0;
  // How much more often than another it may pass a limit, and still rank with it.
  double slack = 0.1;
  Sample on_robot;
  double past_limit_on_robot = 0;
  // On the robot, by both.
  double mean = 0;
  double deviation = 0;

  bool tried() const { return on_robot.count() > 0; }
  // The variance of an episode's score that starts and noise make.
  double Luck() const { return std::max(std::pow(on_model.Deviation(), 2) - doubt * doubt, 0.0); }
};

Rating& RatingOf(const v1::Controller& controller, std::vector<Rating>& ratings) {
  const auto bytes = [](const Rating& each) { return each.controller.SerializeAsString(); };
  const auto found = std::ranges::find(ratings, controller.SerializeAsString(), bytes);
  return found != ratings.end() ? *found : ratings.emplace_back(Rating{controller});
}

// A draw that a controller can exploit gives any score at all, so a score counts for no more than
// the others make plausible.
void AddScores(std::vector<double> scores, int draws, Rating& rating) {
  std::vector<double> sorted = scores;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const double most = median + 2 * (median - sorted[sorted.size() / 8]);
  std::vector<Sample> by_draw(draws);
  for (size_t i = 0; i < scores.size(); ++i) {
    if (draws > 1) scores[i] = std::min(scores[i], std::max(most, sorted[sorted.size() * 5 / 8]));
    rating.on_model.Add(scores[i]);
    by_draw[i % draws].Add(scores[i]);
  }
  Sample means;
  for (const Sample& each : by_draw) means.Add(each.mean());
  rating.doubt = draws > 1 ? means.Deviation() : 0;
}

absl::Status RateOnModel(DynamicsWorld& model, uint64_t seed, const Situation& situation,
                         Decision& decision, std::vector<Rating>& ratings) {
  // On a costly model, three for each draw. The first rating is made only once, and may be the
  // last.
  const bool first = model.fitted().draws().empty();
  const int64_t fewest = !IsCostly(model.Describe()) ? 16 : first ? 48 : 24;
  const int64_t episodes = std::max(Affordable(model.Describe(), 0.03, 128), fewest);
  v1::Batch batch;
  for (const Rating& rating : ratings) {
    v1::Trial& trial = *batch.add_trials();
    trial.set_id(batch.trials_size() - 1);
    *trial.mutable_controller() = rating.controller;
    trial.set_seed(seed);
    trial.set_episodes(episodes);
  }
  std::vector<std::vector<double>> scores(ratings.size());
  const auto add = [&](const v1::Event& event) {
    const v1::Episode& episode = event.episode();
    scores[episode.trial_id()].push_back(episode.score());
    if (PassedLimit(episode))
      ratings[episode.trial_id()].past_limit += 1 / static_cast<double>(episodes);
    decision.model_steps += episode.steps();
    return absl::OkStatus();
  };
  const bool cautious = model.SetCautious(false);
  const absl::Status played = model.Run(batch, add, situation.stop);
  model.SetCautious(cautious);
  RETURN_IF_ERROR(played);
  for (size_t i = 0; i < ratings.size(); ++i) {
    AddScores(std::move(scores[i]), std::max(model.fitted().draws_size(), 1), ratings[i]);
    if (model.dynamics().Describe().gait_frequency() > 0) ratings[i].slack = kGaitSlack;
  }
  return absl::OkStatus();
}

// Under a steady controller the commands follow from the state, and a fit cannot tell the effects
// of the two apart. So early probes are shaken, as hard as keeps them within the limits.
absl::StatusOr<Rating> Shaken(DynamicsWorld& model, const Rating& steady, uint64_t seed,
                              const Situation& situation, Decision& decision) {
  std::vector<Rating> ratings;
  for (const double size : {0.5, 0.25, 0.1}) {
    *ratings.emplace_back().controller.mutable_policy() = Dithered(
        steady.controller.policy(), model.Describe().longest_episode_seconds(), size, seed);
  }
  RETURN_IF_ERROR(RateOnModel(model, seed, situation, decision, ratings));
  const auto safe = std::ranges::find_if(ratings, [&](const Rating& each) {
    return each.past_limit <= steady.past_limit + 0.02 &&
           CheckPolicy(model.Describe().encoding().policy(), each.controller.policy()).ok();
  });
  return safe != ratings.end() ? *safe : steady;
}

// How the latest controllers did against the model that chose them, before it had seen them.
struct Shortfall {
  explicit Shortfall(const Tries& tries) {
    double weights = 0;
    for (int i = std::max(tries.size() - kRecentTries, 0); i < tries.size(); ++i) {
      if (!tries[i].has_expected()) continue;
      // Each fit is better than the one before.
      const double weight = std::pow(0.6, tries.size() - 1 - i);
      const double miss = tries[i].expected().mean() - tries[i].episode().score();
      weights += weight;
      mean += (miss - mean) * weight / weights;
      // The luck of one episode is no error of the model's.
      const double error = std::max(miss * miss - tries[i].expected().variance(), miss * miss / 4);
      square += (error - square) * weight / weights;
      ++count;
    }
  }

  int count = 0;
  double mean = 0;
  double square = 0;
};

// Before it has run, a controller is expected to fall short of the model as the latest did: a
// search finds a model's errors as well as its truths. Its own episodes then outweigh that.
void Combine(const Shortfall& shortfall, Rating& rating) {
  const double spread = std::pow(rating.on_model.Deviation(), 2);
  const double model_variance =
      std::max({shortfall.square, std::pow(rating.doubt, 2), spread / 4}) + 1e-300;
  const auto episodes = static_cast<double>(rating.on_robot.count());
  const double noise = std::max(
      {spread, model_variance / 4, episodes < 2 ? 0 : std::pow(rating.on_robot.Deviation(), 2)});
  const double own = episodes * model_variance / (episodes * model_variance + noise);
  // The fit has seen those that have run.
  const double prior =
      rating.on_model.mean() - (rating.tried() ? 0 : std::max(shortfall.mean, 0.0));
  rating.mean = std::lerp(prior, rating.on_robot.mean(), own);
  rating.deviation = std::sqrt((1 - own) * model_variance);
}

// Best first. Staying inside the limits comes before all, to within what a few episodes can tell.
template <typename Share, typename Fitness>
std::vector<const Rating*> Ranking(const std::vector<Rating>& ratings, const Share& share,
                                   const Fitness& fitness) {
  const double least = share(std::ranges::min(ratings, {}, share));
  std::vector<const Rating*> ranking;
  ranking.reserve(ratings.size());
  for (const Rating& rating : ratings) ranking.push_back(&rating);
  std::ranges::stable_sort(ranking, std::greater(), [&](const Rating* each) {
    return std::pair(share(*each) <= least + each->slack, fitness(*each));
  });
  return ranking;
}

const Rating& ChampionOf(const std::vector<Rating>& ratings, const Shortfall& shortfall) {
  // A start that the robot has run gives way only to a higher score, or to a model that has proved
  // itself.
  std::optional<double> to_beat;
  for (const Rating& each : ratings) {
    if (each.start && each.tried())
      to_beat = std::max(to_beat.value_or(-HUGE_VAL), each.on_robot.mean());
  }
  const auto is_barred = [&](const Rating& each) {
    if (!to_beat || (each.start && each.tried())) return false;
    if (each.tried()) return each.on_robot.mean() < *to_beat;
    return shortfall.count < 3 || each.mean - 2 * each.deviation < *to_beat;
  };
  return *Ranking(
      ratings,
      [&](const Rating& each) {
        if (is_barred(each)) return HUGE_VAL;
        // What the robot itself did counts for more.
        return (each.past_limit + 3 * each.past_limit_on_robot) /
               (1 + 3 * static_cast<double>(each.on_robot.count()));
      },
      [](const Rating& each) { return each.mean - (each.start ? 0 : each.deviation / 2); })[0];
}

// A start comes first. After those, a new controller that may be the best is either good or shows
// where the model is wrong, and tells more than a repeat.
const Rating& NextOf(const std::vector<Rating>& ratings, bool starts_first) {
  return *Ranking(
      ratings,
      [&](const Rating& each) {
        return each.tried() ? 2 : each.start && starts_first ? -1 : each.past_limit;
      },
      [](const Rating& each) { return each.on_model.mean() + each.doubt / 2; })[0];
}

v1::Champion Described(const Rating& best, const Tries& tries, const Shortfall& shortfall) {
  v1::Champion champion = MakeChampion(best.controller, best.mean,
                                       tries.empty() ? "the model alone"
                                                     : "the model, fitted to and corrected by " +
                                                           Counted(tries.size(), "robot episode"));
  const auto passed =
      std::ranges::count_if(tries, PassedLimit, &v1::CorrectedLearningState::Try::episode);
  if (best.past_limit > 0 || passed > 0) {
    champion.add_findings(absl::StrFormat(
        "passed a limit in %d of its %s, and on the model the champion does in %.0f%%", passed,
        Counted(tries.size(), "episode"), 100 * best.past_limit));
  }
  if (shortfall.count >= 2) {
    const double margin = best.deviation * StudentsQuantile(0.975, shortfall.count);
    champion.mutable_interval()->set_low(best.mean - margin);
    champion.mutable_interval()->set_high(best.mean + margin);
  }
  return champion;
}

}  // namespace

absl::StatusOr<Review> ReviewCandidates(const Setting& setting,
                                        std::span<const v1::Controller> finalists,
                                        const Tries& tries, bool shake, uint64_t seed,
                                        const Situation& situation, Decision& decision) {
  const v1::WorldDescription& model = setting.dynamics->Describe();
  std::vector<Rating> ratings;
  for (const v1::Controller& finalist : finalists) RatingOf(finalist, ratings);
  ASSIGN_OR_RETURN(const auto starts, StartsOf(setting.experiment, setting.robot.encoding()));
  for (const v1::Controller& start : starts) RatingOf(start, ratings).start = true;
  for (int i = 0; i < tries.size(); ++i) {
    Rating& rating = RatingOf(tries[i].controller(), ratings);
    rating.on_robot.Add(tries[i].episode().score());
    rating.past_limit_on_robot += PassedLimit(tries[i].episode()) ? 1 : 0;
    if (!IsCandidate(model, tries, i) && &rating == &ratings.back() && !rating.start &&
        ratings.size() > 1) {
      ratings.pop_back();
    }
  }
  const auto refused = [&](const Rating& each) {
    return setting.refusals != nullptr && setting.refusals->Reason(each.controller) != nullptr;
  };
  if (!std::ranges::all_of(ratings, refused)) std::erase_if(ratings, refused);
  *ratings.emplace_back().controller.mutable_policy() =
      BlankOscillators(model.encoding().policy(), 0);
  RETURN_IF_ERROR(RateOnModel(*setting.dynamics, seed, situation, decision, ratings));
  const double idle_score = ratings.back().on_model.mean();
  ratings.pop_back();
  const Shortfall shortfall(tries);
  for (Rating& rating : ratings) Combine(shortfall, rating);

  // Starts take no more than half of the episodes.
  Rating next = NextOf(ratings, tries.size() < situation.episodes_left);
  if (shake && !next.start) {
    ASSIGN_OR_RETURN(next, Shaken(*setting.dynamics, next, seed, situation, decision));
  }
  Review review{.next = next.controller, .promising = true, .idle_score = idle_score};
  review.expected.set_mean(next.on_model.mean());
  review.expected.set_variance(next.Luck());
  for (const Rating* each : Ranking(
           ratings, [](const Rating& one) { return one.past_limit; },
           [](const Rating& one) { return one.on_model.mean(); })) {
    if (review.leaders.size() < kLeaders) review.leaders.push_back(each->controller);
    // One that the robot ran worse than the model does is no match for a new one.
    if (each->tried() && each->mean + next.on_model.Deviation() / 4 >= next.on_model.mean()) {
      review.promising = false;
    }
  }
  review.champion = Described(ChampionOf(ratings, shortfall), tries, shortfall);
  return review;
}

}  // namespace punctuate
