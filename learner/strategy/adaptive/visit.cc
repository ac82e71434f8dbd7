#include "learner/strategy/adaptive/visit.h"

#include <algorithm>
#include <cmath>

#include "learner/fit/episode_groups.h"
#include "learner/search/genome.h"
#include "learner/strategy/adaptive/effort.h"
#include "learner/strategy/near_start.h"

namespace punctuate {
namespace {

// Every robot gets work. While each fit still changes what to try next, it gets no more than that.
int64_t VisitEpisodes(const Setting& setting, uint64_t episodes_so_far) {
  constexpr int64_t kEach = 3;
  constexpr int64_t kEarlyEpisodes = 18;
  // A fixed visit size keeps a seeded run independent of the number of executors.
  if (setting.robot.simulated() && !setting.robot.has_state()) return kEach;
  if (episodes_so_far >= kEarlyEpisodes) return kEach * setting.robots;
  return std::clamp<int64_t>(setting.robots, kEach, kEarlyEpisodes);
}

v1::Trial OneEpisode(const Setting& setting, const v1::Controller& controller, Random& random) {
  v1::Trial trial;
  *trial.mutable_controller() = controller;
  trial.set_seed(random.Bits());
  trial.set_episodes(1);
  trial.set_want_trace(!setting.robot.trace_channels().empty());
  return trial;
}

// Variations on the champion do much of the task, and also what the champion never does.
std::vector<v1::Trial> Variations(const Setting& setting, const v1::Controller& champion,
                                  Random& random) {
  const Genes genes(setting.robot.encoding());
  std::vector<v1::Trial> variations(24);
  for (int i = 0; i < std::ssize(variations); ++i) {
    Genome genome = genes.Read(champion);
    for (int change = 0; change < (i + 1) % 4 * genes.size() / 3; ++change)
      genes.Mutate(genome, random);
    variations[i] = OneEpisode(setting, genes.Express(genome), random);
  }
  return variations;
}

// Graded scores can rank controllers, so all that may be the best run side by side. Binary ones
// hardly can, so the robot works with one.
std::vector<const v1::Candidate*> WorthRunning(const Bias& bias, bool graded, bool probing) {
  std::vector<const v1::Candidate*> ranking = bias.Ranking(graded ? 2 : 1);
  const double champion = bias.FitnessOf(*bias.Ranking(0)[0]).mean;
  const auto is_out = [&](const v1::Candidate* candidate) {
    const GaussianProcess::Belief fitness = bias.FitnessOf(*candidate);
    return !probing && (!graded || fitness.mean + 2 * std::sqrt(fitness.variance) < champion);
  };
  ranking.erase(std::remove_if(ranking.begin() + 1, ranking.end(), is_out), ranking.end());
  return ranking;
}

// Far from its start, a robot that keeps its position cannot show what a new champion is worth.
bool NeedsPuttingBack(const ModelFit& fit, const v1::Controller& champion) {
  bool tried_near_start = false;
  const int age_now = fit.ForEachScore(
      champion, [&](double, int age) { tried_near_start |= age < kEpisodesNearStart; });
  return !tried_near_start && age_now >= kEpisodesNearStart;
}

}  // namespace

absl::StatusOr<std::vector<RobotTrial>> PlanVisit(const Setting& setting, const ModelFit& fit,
                                                  const Bias& bias, int repeats_due,
                                                  const Situation& situation, Random random) {
  const auto count =
      static_cast<int>(std::min(situation.episodes_left, VisitEpisodes(setting, fit.episodes())));
  std::vector<RobotTrial> trials(count);
  if (repeats_due > 0) {
    const EpisodeGroup most_run =
        std::ranges::max(GroupByController(fit.data().episodes), {}, &EpisodeGroup::size);
    trials.resize(std::min(count, repeats_due));
    for (RobotTrial& trial : trials) {
      trial.trial = OneEpisode(setting, most_run[0]->trial.controller(), random);
    }
    return trials;
  }
  // Only the robot can say what a start is worth, if its scores are graded.
  std::vector<RobotTrial> starts;
  for (const v1::Candidate* each : bias.Ranking(0)) {
    if (!each->start() || each->scores().count() > 0 || std::ssize(starts) == count) continue;
    starts.push_back({OneEpisode(setting, each->controller(), random), each->model_fitness()});
  }
  if (!starts.empty() && !setting.robot.binary_score()) return starts;
  const bool probing = fit.episodes() < kProbeEpisodes;
  if (probing && setting.robot.encoding().has_bits()) {
    ASSIGN_OR_RETURN(
        std::vector<v1::Trial> probes,
        fit.fitter().ChooseProbes(fit.fitted(),
                                  Variations(setting, bias.Ranking(0)[0]->controller(), random),
                                  count, situation.stop));
    for (int i = 0; i < count; ++i) trials[i].trial = std::move(probes[i]);
    return trials;
  }
  auto chosen = WorthRunning(bias, !setting.robot.binary_score(), probing);
  const v1::Candidate* champion = bias.Ranking(0)[0];
  const bool put_back = setting.robot.keeps_position() &&
                        count + RestoreEpisodes(setting.robot) <= situation.episodes_left &&
                        NeedsPuttingBack(fit, champion->controller());
  if (put_back) chosen = {champion};
  for (int i = 0; i < count; ++i) {
    const v1::Candidate& candidate = *chosen[i % chosen.size()];
    trials[i] = {OneEpisode(setting, candidate.controller(), random), candidate.model_fitness()};
  }
  trials[0].trial.set_restore(put_back);
  return trials;
}

}  // namespace punctuate
